#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// \file
/// Whether the cluster has done what an object asks for. docs/status.md lists the rules.

namespace keelson {

enum class ObjectStatus : std::uint8_t {
  unknown,      ///< Not read yet, or unreadable.
  in_progress,  ///< The cluster has not caught up with the spec.
  failed,       ///< Catching up has stopped, though it may yet recover.
  current,      ///< Controllers have done their part.
  terminating,  ///< Deletion was requested.
  not_found,
};

/// As kstatus spells it: "InProgress".
[[nodiscard]] std::string_view to_string(ObjectStatus status);

struct StatusVerdict {
  ObjectStatus status = ObjectStatus::unknown;
  std::string reason;    ///< One word, or empty where the rules give none.
  std::string message;   ///< It may quote the cluster's text: see `printable` in text.hpp.
  bool assumed = false;  ///< Current only because nothing in the object says otherwise.
  /// The part of `message` that a Pod or an Event gave, such as "ImagePullBackOff: ...".
  std::string cause;
  bool operator==(const StatusVerdict&) const = default;
};

/// What Current and Failed look like for one kind. Each path is a JSON pointer or a JSONPath.
/// Where one finds several values, a test in `current` or `when` must hold of all of them, and any
/// other test of one.
struct KindRule {
  /// Holds if the object has such a condition, from its present generation.
  struct HasCondition {
    std::string type;
    std::string status = "True";
    std::string reason;     ///< Empty: any.
    std::string of;         ///< A path to the holders of the conditions. Empty: `status`.
    bool optional = false;  ///< It also holds where there is no condition of the type.
  };
  /// Holds if the value at a path is one of `values`; with none, if it is there at all.
  struct HasValue {
    std::string pointer;
    std::vector<Json> values;
    bool optional = false;  ///< It also holds if there is no value.
  };
  /// Holds if the values at two paths are equal. An absent counter is 0, and several are summed.
  struct SameValues {
    std::string pointer;
    std::string other;
    bool at_least = false;  ///< The first may be greater, and a list counts as its length.
    bool optional = false;  ///< It also holds if the first is absent.
  };
  using Test = std::variant<HasCondition, HasValue, SameValues>;

  Kind kind;  ///< Its version plays no part. `*` in its group or name matches anything.
  std::vector<Test> current;      ///< All must hold.
  std::vector<Test> failed;       ///< One is enough, and these are tried first.
  std::string message_pointer;    ///< Where the object describes its own state, if it does.
  std::vector<Test> in_progress;  ///< One is enough to keep it from being Current.
  std::vector<Test> when;         ///< The rule is only for objects of which all these hold.
};

/// Reads a rules file. Errors: `bad_input`, naming `source` and the rule's line.
[[nodiscard]] Result<std::vector<KindRule>> parse_kind_rules(std::string_view text,
                                                             std::string_view source = "rules");

struct StatusRules {
  /// Agree exactly with kstatus. The other members are then ignored.
  bool kstatus = false;
  /// Also wait for a LoadBalancer's or Ingress's address, and a custom resource's first status.
  bool strict = false;
  /// A claim that will not bind until a Pod uses it counts as Current.
  bool skip_unused_claims = false;
  /// These come before the shipped rules. The first that applies decides, those with no `*` first.
  std::vector<KindRule> kinds;
  /// An object is InProgress until it holds every field that its target's manifest sets.
  bool match_manifest = false;
  /// A Job that its TTL has removed takes its outcome from its newest Event.
  bool job_events = false;
};

/// Judges one object by itself. An object that the rules cannot read is `unknown`, with the cause.
[[nodiscard]] StatusVerdict judge_status(const Object& object, const StatusRules& rules,
                                         WallTime now);

struct ResourceStatus {
  Kind kind;
  Key key;
  StatusVerdict verdict;
};

enum class WaitGoal : std::uint8_t { current, deleted };

/// What `kubectl wait --for` can ask of an object that is to exist.
struct WaitCondition {
  enum class Type : std::uint8_t { created, condition, json_path };
  Type type = Type::created;
  std::string subject;               ///< A condition's type, or a JSONPath.
  std::optional<std::string> value;  ///< Without one: True, or any value at the path.

  /// Reads "create", "condition=NAME[=VALUE]" or "jsonpath={PATH}[=VALUE]". Errors: `bad_input`.
  [[nodiscard]] static Result<WaitCondition> parse(std::string_view text);
};

struct StatusReport {
  /// Failed if any is, unless the goal is deletion; else Unknown if any is; else the goal, Current
  /// or NotFound, if all have reached it; else InProgress.
  ObjectStatus status = ObjectStatus::unknown;
  std::vector<ResourceStatus> resources;  ///< In input order.
  /// Why some of it could not be read, and so is Unknown or may be out of date.
  std::optional<Error> problem;
};

}  // namespace keelson
