"""Reads the facts of Kubernetes' API out of its Go packages.

A package's generated.proto has the field numbers and types. Its Go structs have the JSON names,
their order and options, and which fields are pointers.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

# The oldest release that keelson knows. What it no longer served is left out.
OLDEST_MINOR = 31

# Messages whose JSON is not an object of their fields.
SPECIAL = {
    "meta.v1.Time": "time",
    "meta.v1.MicroTime": "micro_time",
    "meta.v1.FieldsV1": "raw_json",
    "k8s.io.apimachinery.pkg.runtime.RawExtension": "raw_json",
    "k8s.io.apimachinery.pkg.api.resource.Quantity": "quantity",
    "k8s.io.apimachinery.pkg.util.intstr.IntOrString": "int_or_string",
}
SCALARS = {
    "string": "string",
    "bytes": "bytes",
    "bool": "boolean",
    "int32": "int32",
    "int64": "int64",
}


class UpstreamError(Exception):
    """The packages hold something that the generator does not understand."""


class Shape(Enum):
    ONE = "one"
    LIST = "list"
    MAP = "map"


@dataclass(frozen=True)
class Field:
    number: int
    json: str  # Empty if its members go into the parent's object.
    type: str  # With a dot, a message.
    shape: Shape
    pointer: bool
    omit_empty: bool
    omit_zero: bool
    list_keys: tuple[str, ...]  # What tells a list's elements apart in a server-side apply.
    default: str  # As JSON, where a marker gives it.
    ownership: str  # For a server-side apply: "granular", "set" or "atomic".
    patch_merges: bool  # Whether a strategic merge patch merges the list, rather than replace it.
    patch_key: str

    @property
    def is_message(self) -> bool:
        return "." in self.type


@dataclass(frozen=True)
class Kind:
    group: str
    version: str
    name: str
    message: str
    listable: bool
    namespaced: bool


@dataclass(frozen=True)
class GoField:
    name: str
    type: str
    json: list[str]
    number: int | None
    markers: list[tuple[str, str]]
    tags: dict[str, str]


def blocks(text: str, opener: str) -> dict[str, str]:
    """The body of each top-level block, by the name that `opener` captures."""
    return dict(re.findall(rf"^{opener} ?\{{(\}}|\n.*?^\}})", text, re.M | re.S))


def go_fields(body: str) -> Iterator[GoField]:
    markers: list[tuple[str, str]] = []
    for line in body.splitlines():
        markers += re.findall(r"^\s*// \+(?:k8s:)?(listMapKey|\w+Type)=\"?(\w+)", line)
        markers += re.findall(r"^\s*// \+(default)=(.*)", line)
        found = re.match(r"\s*(?:(\w+)\s+)?([\w.*\[\]]+)\s+`(.*?)`", line)
        if not found:
            continue
        name, go_type, tags = found.groups()
        json = re.search(r'json:"(.*?)"', tags)
        number = re.search(r'protobuf:"\w+,(\d+)', tags)
        yield GoField(
            name or go_type.split(".")[-1],
            go_type,
            json[1].split(",") if json else [""],
            int(number[1]) if number else None,
            markers,
            dict(re.findall(r'(\w+):"(.*?)"', tags)),
        )
        markers = []


class Package:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.go = "\n".join(
            file.read_text(encoding="utf-8")
            for file in sorted(folder.glob("*.go"))
            if not file.name.endswith((".pb.go", "_test.go"))
        )
        self.structs = blocks(self.go, r"type (\w+) struct")
        proto = (folder / "generated.proto").read_text(encoding="utf-8")
        self.messages = blocks(proto, r"message (\w+)")
        self.aliases = dict(re.findall(r"^type (\w+) (?:= )?([\w.\[\]]+)$", self.go, re.M))
        # All that stands between a struct and the block before it.
        self.comments = {
            name: comment
            for comment, name in re.findall(r"((?:^(?://.*)?\n)*)^type (\w+) struct", self.go, re.M)
        }

    def kinds(self) -> Iterator[Kind]:
        group = re.search(r'GroupName = "(.*?)"', self.go)
        removed = r"\(in \*(\w+)\) APILifecycleRemoved\(\).*\n\s*return 1, (\d+)"
        last_minor = {name: int(minor) - 1 for name, minor in re.findall(removed, self.go)}
        for name, body in self.structs.items():
            members = {field.name for field in go_fields(body)}
            is_object = {"TypeMeta", "ObjectMeta"} <= members and name in self.messages
            if group and is_object and last_minor.get(name, OLDEST_MINOR) >= OLDEST_MINOR:
                yield Kind(
                    group[1],
                    self.name.split(".")[1],
                    name,
                    f"{self.name}.{name}",
                    f"{name}List" in self.messages,
                    "+genclient:nonNamespaced" not in self.comments[name],
                )


class Api:
    """Every package under a folder that holds upstream's `api` and `apimachinery`."""

    def __init__(self, root: Path) -> None:
        folders = {
            f"{proto.parts[-3]}.{proto.parts[-2]}": proto.parent
            for proto in sorted(root.glob("api/*/*/generated.proto"))
        }
        if not folders:
            raise UpstreamError(f"{root} has no api/GROUP/VERSION/generated.proto")
        folders["meta.v1"] = root / "apimachinery/pkg/apis/meta/v1"
        self.packages = {name: Package(name, folder) for name, folder in folders.items()}

    def kinds(self) -> list[Kind]:
        found = (kind for package in self.packages.values() for kind in package.kinds())
        return sorted(found, key=lambda kind: (kind.group, kind.version, kind.name))

    def reachable(self, roots: list[str]) -> dict[str, list[Field]]:
        """These messages and all that they hold. Each comes after those that it holds."""
        found: dict[str, list[Field]] = {}

        def visit(message: str, holders: tuple[str, ...]) -> None:
            if message in holders:
                raise UpstreamError(f"{message} holds itself, so nothing bounds its depth")
            if message in found:
                return
            fields = self.fields(message)
            for field in fields:
                if field.is_message:
                    visit(field.type, (*holders, message))
            found[message] = fields

        for root in roots:
            visit(root, ())
        return found

    def fields(self, message: str) -> list[Field]:
        """In the order of their JSON."""
        package_name, name = message.rsplit(".", 1)
        package = self.packages[package_name]
        row = r"^\s*(optional|repeated|map<string,) ([\w.]+)>? (\w+) = (\d+);"
        rows = {int(each[3]): each for each in re.findall(row, package.messages[name], re.M)}
        by_name = {each[2].lower(): number for number, each in rows.items()}
        fields = []
        for go in go_fields(self._struct(package, name)):
            if go.name == "TypeMeta" or go.json == ["-"]:
                continue
            number = go.number if go.number in rows else by_name.get(go.name.lower())
            if number is None:
                raise UpstreamError(f"{message}.{go.name} has no field number")
            label, proto_type = rows.pop(number)[:2]
            held = self._type(package, proto_type)
            fields.append(
                Field(
                    number,
                    go.json[0],
                    held,
                    {"optional": Shape.ONE, "repeated": Shape.LIST}.get(label, Shape.MAP),
                    go.type.startswith("*"),
                    "omitempty" in go.json[1:],
                    "omitzero" in go.json[1:],
                    tuple(dict.fromkeys(v for key, v in go.markers if key == "listMapKey")),
                    dict(go.markers).get("default", ""),
                    self._ownership(go, held if label == "optional" else ""),
                    "merge" in go.tags.get("patchStrategy", "").split(","),
                    go.tags.get("patchMergeKey", ""),
                )
            )
        if rows:
            raise UpstreamError(f"{message} has no Go field for the numbers {sorted(rows)}")
        return fields

    def flat_fields(self, message: str) -> Iterator[Field]:
        """With an inlined message's fields in its place."""
        for field in self.fields(message):
            yield from [field] if field.json else self.flat_fields(field.type)

    def _ownership(self, go: GoField, held: str) -> str:
        """`held` is the field's type, unless it is a list or a map."""
        markers = dict(go.markers)
        if markers.get("listType") == "set":
            return "set"
        package, _, name = held.rpartition(".")
        comment = self.packages[package].comments.get(name, "") if package else ""
        whole = "atomic" in (markers.get("mapType"), markers.get("structType"))
        return "atomic" if whole or "+structType=atomic" in comment else "granular"

    def _struct(self, package: Package, name: str) -> str:
        if name in package.structs:
            return package.structs[name]
        qualifier, _, other = package.aliases[name].rpartition(".")
        imported = re.search(rf'\b{qualifier} "k8s.io/api/(\w+)/(\w+)"', package.go)
        if not imported:
            raise UpstreamError(f"{package.name}.{name} has no Go struct")
        return self._struct(self.packages[f"{imported[1]}.{imported[2]}"], other)

    def _type(self, package: Package, proto_type: str) -> str:
        if proto_type in SCALARS:
            return SCALARS[proto_type]
        if package.aliases.get(proto_type) == "[]string":
            return "string_list"
        name = re.sub(r"^k8s\.io\.(api|apimachinery\.pkg\.apis)\.", "", proto_type.lstrip("."))
        if "." not in name:
            name = f"{package.name}.{name}"
        if name in SPECIAL:
            return SPECIAL[name]
        package_name, local = name.rsplit(".", 1)
        holder = self.packages.get(package_name)
        if not holder or local not in holder.messages or f"{local}) MarshalJSON" in holder.go:
            raise UpstreamError(f"{package.name} uses {proto_type}, whose JSON is not known")
        return name
