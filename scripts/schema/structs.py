"""Works out the C++ structs for upstream's kinds.

Programs depend on a member's name, type and place. So the structs start from those in the headers
that are about to be replaced, and only ever gain members, at their end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from table import table_messages
from upstream import Api, Field, Kind, Shape

# The headers of the structs in namespace keelson itself, each after those that it includes.
RELEASED_HEADERS = {
    "kinds/pod_spec.hpp": "core_v1",
    "kinds/core.hpp": "core_v1",
    "kinds/apps.hpp": "apps_v1",
    "kinds/authorization.hpp": "authorization_v1",
    "kinds/certificates.hpp": "certificates_v1",
    "kinds/coordination.hpp": "coordination_v1",
}
# Those of them that do not have upstream's name.
RENAMED = {
    "apps.v1.DaemonSetUpdateStrategy": "UpdateStrategy",
    "apps.v1.DeploymentStrategy": "UpdateStrategy",
    "apps.v1.RollingUpdateDaemonSet": "RollingUpdate",
    "apps.v1.RollingUpdateDeployment": "RollingUpdate",
    "core.v1.ConfigMapKeySelector": "KeySelector",
    "core.v1.ConfigMapVolumeSource": "ConfigMapVolume",
    "core.v1.EmptyDirVolumeSource": "EmptyDirVolume",
    "core.v1.HostPathVolumeSource": "HostPathVolume",
    "core.v1.HTTPGetAction": "HttpGetAction",
    "core.v1.PersistentVolumeClaimVolumeSource": "ClaimVolume",
    "core.v1.SecretKeySelector": "KeySelector",
    "core.v1.SecretVolumeSource": "SecretVolume",
    "core.v1.TCPSocketAction": "TcpSocketAction",
}
# Messages whose structs are written by hand, since they have behaviour.
BY_HAND = {
    "meta.v1.Condition": "Condition",
    "meta.v1.LabelSelector": "LabelSelector",
    "meta.v1.LabelSelectorRequirement": "SelectorRequirement",
    "meta.v1.ObjectMeta": "ObjectMeta",
    "meta.v1.OwnerReference": "OwnerReference",
}
# keelson::Condition stands for every condition that has no field but these.
CONDITION = {
    "type", "status", "reason", "message", "observedGeneration", "lastTransitionTime",
    "lastProbeTime", "lastHeartbeatTime", "lastUpdateTime",
}
# A server serves the stable versions by default, and until 1.32 served this one.
SERVED_BETAS = {"flowcontrol.v1beta3"}
NEVER_SERVED = {"PodStatusResult", "RangeAllocation", "PartialObjectMetadata", "APIGroupDiscovery"}

VALUE_TYPES = {
    "boolean": "bool",
    "bytes": "Bytes",
    "int32": "std::int32_t",
    "int64": "std::int64_t",
    "int_or_string": "IntOrString",
    "micro_time": "MicroTime",
    "quantity": "Quantity",
    "raw_json": "Json",
    "string": "std::string",
    "string_list": "std::vector<std::string>",
    "time": "WallTime",
}
MAP_TYPES = {"std::string": "StringMap", "Bytes": "BytesMap", "Quantity": "ResourceList"}
INITIALISERS = {"bool": " = false", "std::int32_t": " = 0", "std::int64_t": " = 0"}
# Keywords, and what compilers and C libraries define as macros.
RESERVED = set(
    "and bool class continue default delete double enum export float int linux new not operator or "
    "private public register requires stderr stdin stdout switch template union unix".split()
)


@dataclass(frozen=True)
class Member:
    type: str  # As it is spelled inside its struct.
    name: str
    json: str
    initialiser: str
    comment: str = ""


@dataclass
class Struct:
    package: str  # Such as "core_v1". Empty for one in namespace keelson itself.
    name: str
    members: list[Member] = field(default_factory=list)
    api_version: str = ""  # Only a kind has one.
    header: str = ""
    comment: str = ""
    message: str = ""  # Its name in the field table, if it is there.

    @property
    def path(self) -> str:
        return f"{self.package}::{self.name}" if self.package else self.name


def camel_case(member: str) -> str:
    """The JSON name that keelson's codec gives a member, unless it is told another."""
    return re.sub(r"_+(.?)", lambda found: found[1].upper(), member)


def member_name(json: str) -> str:
    if json == "namespace":
        return "ns"
    words = re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", json)
    name = "_".join(words).lower()
    return name + "_" if name in RESERVED else name


def package_of(message: str) -> str:
    return "_".join(message.split(".")[:2])


def is_served(kind: Kind) -> bool:
    stable = re.fullmatch(r"v\d+", kind.version) is not None
    beta = kind.message.rpartition(".")[0] in SERVED_BETAS
    return (stable or beta) and kind.name not in NEVER_SERVED


class Family:
    """Every struct by its path, and each package's other names for them."""

    def __init__(self, api: Api, earlier: list[Struct]) -> None:
        self.api = api
        self.structs = {struct.path: struct for struct in earlier}
        self.aliases: dict[str, dict[str, str]] = {}
        self._paths: dict[str, str] = {}
        self._in_table = table_messages(api)
        for message in BY_HAND:
            self._add(message)
        for kind in filter(is_served, api.kinds()):
            struct = self.structs[self._add(kind.message)]
            struct.api_version = f"{kind.group}/{kind.version}".lstrip("/")

    def held_by(self, struct: Struct) -> Iterator[Struct]:
        for member in struct.members:
            for word in re.findall(r"[\w:]+", member.type):
                own = self.structs.get(f"{struct.package}::{word}")
                if held := own or self.structs.get(word.removeprefix("api::")):
                    yield held

    def _add(self, message: str) -> str:
        """Gives the path of its struct."""
        if message in self._paths:
            return self._paths[message]
        package, name = package_of(message), message.split(".")[-1]
        path = self._paths[message] = self._path_for(message)
        if "::" not in path:
            self.aliases.setdefault(package, {})[name] = path
        if path not in BY_HAND.values():
            struct = self.structs.setdefault(path, Struct(package, name))
            if message in self._in_table and not struct.message:
                struct.message = message
            # It spares a program that initialises all of the earlier members a warning.
            braces = "{}" if struct.members else ""
            for each in self.api.flat_fields(message):
                spelled = self._type_of(each, struct)
                if all(member.json != each.json for member in struct.members):
                    start = INITIALISERS.get(spelled, braces)
                    struct.members.append(Member(spelled, member_name(each.json), each.json, start))
        return path

    def _path_for(self, message: str) -> str:
        package, name = package_of(message), message.split(".")[-1]
        if message in BY_HAND:
            return BY_HAND[message]
        released = self.structs.get(RENAMED.get(message, name))
        if released and RELEASED_HEADERS[released.header] == package:
            return released.name
        names = {each.json for each in self.api.flat_fields(message)}
        is_condition = name.endswith("Condition") and "status" in names and names <= CONDITION
        path = f"{package}::{name}"
        return "Condition" if is_condition and path not in self.structs else path

    def _type_of(self, held: Field, holder: Struct) -> str:
        value = self._add(held.type) if held.is_message else VALUE_TYPES[held.type]
        if held.is_message and "::" in value:
            value = value.removeprefix(f"{holder.package}::") if holder.package else f"api::{value}"
        if held.shape == Shape.LIST:
            return "Conditions" if value == "Condition" else f"std::vector<{value}>"
        if held.shape == Shape.MAP:
            return MAP_TYPES.get(value, f"std::map<std::string, {value}, std::less<>>")
        may_be_null = held.pointer or value in ("WallTime", "MicroTime")
        return f"std::optional<{value}>" if may_be_null and value != "Json" else value
