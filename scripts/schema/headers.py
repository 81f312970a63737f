"""Writes the structs as headers, and reads them back."""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby

from structs import RELEASED_HEADERS, Family, Member, Struct, camel_case

# Where each type that is written by hand is declared. object.hpp brings the others.
HAND_HEADERS = {
    "api/values.hpp": {"BytesMap", "IntOrString", "Quantity", "ResourceList"},
    "condition.hpp": {"Condition", "Conditions"},
    "selector.hpp": {"LabelSelector", "SelectorRequirement"},
}
NAMESPACE = r"^namespace keelson(?:::api::(\w+))? \{"
STRUCT = r"^((?:///[^\n]*\n)*)struct (\w+) \{\n(.*?)^\};"
MEMBER = r"^  (?!static)([\w:<>, ]+) (\w+)( = \w+|\{\}|);(.*)"


def read_structs(header: str, text: str) -> Iterator[Struct]:
    package = ""
    for opened, comment, name, body in re.findall(f"{NAMESPACE}|{STRUCT}", text, re.M | re.S):
        if not name:
            package = opened
            continue
        special = dict(re.findall(r'\{"(\w+)", "(.*?)"\}', body))
        members = [
            Member(spelled, member, special.get(member, camel_case(member)), initialiser, remark)
            for spelled, member, initialiser, remark in re.findall(MEMBER, body, re.M)
        ]
        version = re.search(r'api_version = "(.*?)"', body)
        # Only a struct in namespace keelson itself must stay in its header.
        fixed_header = "" if package else header
        yield Struct(package, name, members, version[1] if version else "", fixed_header, comment)


def wrapped(opening: str, items: list[str], closing: str, indent: int) -> str:
    text = opening + ", ".join(item.replace(" ", "\0") for item in items) + closing
    return textwrap.fill(text, 100, subsequent_indent=" " * indent).replace("\0", " ")


def definition(struct: Struct) -> str:
    lines = [f"{struct.comment}struct {struct.name} {{"]
    if struct.api_version:
        lines.append(f'  static constexpr std::string_view api_version = "{struct.api_version}";')
        lines.append(f'  static constexpr std::string_view kind = "{struct.name}";')
    special = []
    for member in struct.members:
        lines.append(f"  {member.type} {member.name}{member.initialiser};{member.comment}")
        if member.json != camel_case(member.name):
            special.append(f'{{"{member.name}", "{member.json}"}}')
    if special:
        opening = f"  static constexpr JsonNames<{len(special)}> json_names{{{{"
        lines.append(wrapped(opening, special, "}};", 6))
    if struct.api_version:
        lines.append("  [[nodiscard]] Key key() const { return metadata.key(); }")
    body = "" if struct.header in RELEASED_HEADERS else " = default"
    lines += [f"  bool operator==(const {struct.name}&) const{body};", "};"]
    names = [member.name for member in struct.members]
    lines.append(wrapped(f"BOOST_DESCRIBE_STRUCT({struct.name}, (), (", names, "))", 4))
    return "\n".join(lines)


def in_namespace(package: str, blocks: list[str]) -> str:
    name = f"keelson::api::{package}" if package else "keelson"
    return "\n\n".join([f"namespace {name} {{", *blocks, f"}}  // namespace {name}"])


def full_name(struct: Struct) -> str:
    return f"api::{struct.path}" if struct.package else struct.name


def instantiations(structs: list[Struct]) -> list[str]:
    kinds = [struct.name for struct in structs if struct.api_version and not struct.package]
    return [
        *(f"template struct Codec<{full_name(struct)}>;" for struct in structs),
        *(f"template std::shared_ptr<{kind}> detail::new_blank();" for kind in kinds),
        *(f"template Result<{kind}> detail::read_as(std::string_view, bool);" for kind in kinds),
        *(f"template Result<Json> detail::view_as<{kind}>(const Json&);" for kind in kinds),
    ]


def message_names(structs: list[Struct]) -> list[str]:
    opening = "template <> inline constexpr const char* detail::api_message"
    return [f'{opening}<{full_name(s)}> = "{s.message}";' for s in structs if s.message]


def place(family: Family) -> dict[str, list[Struct]]:
    """Each header's structs, each after those that it holds.

    A header in kinds/ gets only what its own structs hold, since keelson.hpp includes them all.
    """
    placed: dict[str, list[Struct]] = {}
    seen: set[str] = set()

    def visit(struct: Struct, wanted_in: str) -> None:
        if struct.path in seen:
            return
        seen.add(struct.path)
        if not struct.header:
            shares = RELEASED_HEADERS.get(wanted_in) == struct.package
            struct.header = wanted_in if shares else f"api/{struct.package}.hpp"
        for held in family.held_by(struct):
            visit(held, struct.header)
        placed.setdefault(struct.header, []).append(struct)

    for header in RELEASED_HEADERS:
        for struct in [each for each in family.structs.values() if each.header == header]:
            visit(struct, header)
    for _, struct in sorted(family.structs.items()):
        visit(struct, "")
    return placed


def header_text(family: Family, header: str, structs: list[Struct]) -> str:
    package = header.removeprefix("api/").removesuffix(".hpp")
    aliases = sorted(family.aliases.get(package, {}).items())
    words = {word for s in structs for m in s.members for word in re.findall(r"\w+", m.type)}
    words |= {path for _, path in aliases}
    included = {held.header for struct in structs for held in family.held_by(struct)}
    included |= {name for name, types in HAND_HEADERS.items() if types & words}
    included |= {name for name, owner in RELEASED_HEADERS.items() if owner == package}
    if header == "kinds/apps.hpp":
        included.add("kinds/core.hpp")
    included = included - {header} | {"object.hpp"}

    blocks = [(struct.package, definition(struct)) for struct in structs]
    if aliases:
        lines = [f"using {name} = keelson::{path};" for name, path in aliases]
        blocks.insert(0, (package, "\n".join(lines)))
    if messages := message_names(structs):
        blocks.append(("", "\n".join(messages)))
    if header in RELEASED_HEADERS:
        blocks.append(("", "\n".join("extern " + each for each in instantiations(structs))))
    parts = ["\n".join(["#pragma once", *(f"#include <keelson/{h}>" for h in sorted(included))])]
    for owner, run in groupby(blocks, lambda block: block[0]):
        parts.append(in_namespace(owner, [text for _, text in run]))
    return "\n\n".join(parts) + "\n"


def type_files(family: Family) -> dict[str, str]:
    """The text of each file. Every program includes kinds/, so its code is in the library."""
    placed = place(family)
    for package in family.aliases:
        placed.setdefault(f"api/{package}.hpp", [])
    files = {f"include/keelson/{h}": header_text(family, h, held) for h, held in placed.items()}
    for header in RELEASED_HEADERS:
        equality = [
            f"bool {full_name(struct)}::operator==(const {struct.name}&) const = default;"
            for struct in placed[header]
        ]
        code = in_namespace("", ["\n".join(equality), "\n".join(instantiations(placed[header]))])
        source = f"src/model/{header.removesuffix('.hpp')}.cpp"
        files[source] = f"#include <keelson/{header}>\n\n{code}\n"
    return files
