"""Writes the field table that src/model/schema/api_schema.hpp describes."""

import json

from upstream import Api, Field, Kind, Shape, UpstreamError

SHARED = ["meta.v1.ObjectMeta", "meta.v1.PartialObjectMetadata", "meta.v1.Status"]
MOST_FIELDS = 64


def identifier(message: str) -> str:
    return message.replace(".", "_")


def presence(field: Field) -> str:
    if not field.json:
        return "inlined"
    if field.omit_zero:
        return "omit_zero"
    if field.pointer and field.shape == Shape.ONE:
        return "pointer_omit_empty" if field.omit_empty else "pointer"
    return "omit_empty" if field.omit_empty else "always"


def list_keys(api: Api, field: Field) -> str:
    defaults = {held.json: held.default for held in api.flat_fields(field.type)}
    keys = (f'{{"{key}", {json.dumps(defaults[key])}}}' for key in field.list_keys)
    return f"{{{', '.join(keys)}}}"


def row(field: Field, keys: str) -> str:
    kind = "message" if field.is_message else field.type
    cells = [f'"{field.json}"', str(field.number), kind, field.shape.value, presence(field)]
    optional = [
        (f"&{identifier(field.type)}" if field.is_message else "", "nullptr"),
        (keys, "{}"),
        (f'"{field.patch_key}"' if field.patch_key else "", "nullptr"),
        ("merge" if field.patch_merges else "", "replace"),
        (field.ownership.replace("granular", ""), "granular"),
    ]
    while optional and not optional[-1][0]:
        optional.pop()
    cells += [value or default for value, default in optional]
    return f"  {{{', '.join(cells)}}},"


def listable_kinds(api: Api) -> list[Kind]:
    return [kind for kind in api.kinds() if kind.listable and kind.group != "meta.k8s.io"]


def table_messages(api: Api) -> dict[str, list[Field]]:
    return api.reachable(SHARED + [kind.message for kind in listable_kinds(api)])


def field_table(api: Api) -> str:
    kinds, messages = listable_kinds(api), table_messages(api)
    lines = [
        '#include "model/schema/api_schema.hpp"',
        "",
        "namespace keelson::detail {",
        "namespace {",
        "using enum FieldType;",
        "using enum FieldShape;",
        "using enum Presence;",
        "using enum PatchStrategy;",
        "using enum Ownership;",
        "",
    ]
    key_names: dict[str, str] = {}
    for message, fields in messages.items():
        if any(field.number >= MOST_FIELDS for field in fields):
            raise UpstreamError(f"{message} has a number past ApiMessage::most_fields")
        name = identifier(message)
        members = []
        for field in fields:
            keys = list_keys(api, field) if field.list_keys else ""
            if keys and keys not in key_names:
                key_names[keys] = f"keys_{len(key_names)}"
                lines.append(f"constexpr ListKey {key_names[keys]}[] = {keys};")
            members.append(row(field, key_names.get(keys, "")))
        if fields:
            lines += [f"constexpr ApiField {name}_fields[] = {{", *members, "};"]
        rows = f"{name}_fields" if fields else "{}"
        lines.append(f'constexpr ApiMessage {name}{{"{message}", {rows}}};')
    lines += ["", "constexpr ApiKind every_api_kind[] = {"]
    for kind in kinds:
        message = identifier(kind.message)
        lines.append(f'  {{"{kind.group}", "{kind.version}", "{kind.name}", &{message}}},')
    lines += ["};", "", "constexpr const ApiMessage* every_message[] = {"]
    lines += [f"  &{identifier(message)}," for message in sorted(messages)]
    lines += ["};", "", "constexpr GroupKind every_cluster_scoped_kind[] = {"]
    unscoped = {(kind.group, kind.name) for kind in api.kinds() if not kind.namespaced}
    lines += [f'  {{"{group}", "{name}"}},' for group, name in sorted(unscoped)]
    lines += ["};", "", "}  // namespace", ""]
    lines.append("std::span<const ApiMessage* const> api_messages() { return every_message; }")
    lines.append(
        "std::span<const GroupKind> cluster_scoped_kinds() { return every_cluster_scoped_kind; }"
    )
    lines.append("std::span<const ApiKind> api_kinds() { return every_api_kind; }")
    for function, message in zip(["object_meta", "partial_object", "status"], SHARED):
        lines.append(f"const ApiMessage& {function}_message() {{ return {identifier(message)}; }}")
    return "\n".join([*lines, "", "}  // namespace keelson::detail", ""])
