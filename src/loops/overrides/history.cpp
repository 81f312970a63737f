#include "loops/overrides/history.hpp"

#include <keelson/owner.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <tuple>
#include <utility>

namespace keelson::loops::overrides {
namespace {

std::optional<std::int64_t> index_of(const Snapshot& snapshot) {
  return parse_index(snapshot.metadata.label(index_label).value_or(""));
}

/// Of two with one index, the one named after it ranks higher: the other is a copy.
auto rank_of(const Snapshot& snapshot) {
  const std::int64_t index = index_of(snapshot).value_or(0);
  const std::string_view name = snapshot.metadata.name;
  const std::string_view parent = snapshot.metadata.label(parent_label).value_or("");
  return std::tuple{index, name == snapshot_name(parent, index), name};
}

Error index_fault(const Snapshot& snapshot, std::string_view cause) {
  return Error{Errc::invalid,
               fmt::format(R"(snapshot {} has "{}" in label {}, which {})", snapshot.metadata.name,
                           snapshot.metadata.label(index_label).value_or(""), index_label, cause)}
      .permanent();
}

}  // namespace

Result<Plan> decide(std::vector<Snapshot> history, std::string_view hash, std::size_t limit) {
  if (history.empty()) return Plan{.create = 0};
  for (const Snapshot& snapshot : history) {
    if (!index_of(snapshot)) return index_fault(snapshot, "is not an index");
  }
  std::ranges::sort(history, {}, rank_of);

  Plan plan;
  const Snapshot& highest = history.back();
  if (highest.spec.override_hash != hash) {
    const std::int64_t index = index_of(highest).value_or(0);
    if (index == std::numeric_limits<std::int64_t>::max()) {
      return index_fault(highest, "leaves no higher index");
    }
    plan.create = index + 1;
  } else if (highest.metadata.label(latest_label) != "true") {
    plan.promote = highest.metadata;
  }

  // The highest always stays, since it is the only record of the next index.
  const std::size_t kept = std::max<std::size_t>(plan.create && limit > 0 ? limit - 1 : limit, 1);
  const std::size_t superseded = plan.create ? history.size() : history.size() - 1;
  for (std::size_t place = 0; place < superseded; ++place) {
    ObjectMeta& old = history[place].metadata;
    const bool surplus = place + kept < history.size() && !old.deletion_timestamp;
    if (surplus) plan.trim.push_back(old);
    // A finalizer would keep a trimmed snapshot in sight.
    if (old.label(latest_label) != "false" && (!surplus || !old.finalizers.empty())) {
      plan.demote.push_back(std::move(old));
    }
  }
  return plan;
}

std::optional<std::int64_t> parse_index(std::string_view text) {
  std::int64_t index = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), index);
  if (read.ec != std::errc{} || read.ptr != text.data() + text.size() || text.starts_with('-')) {
    return std::nullopt;
  }
  return index;
}

std::string snapshot_name(std::string_view parent, std::int64_t index) {
  return fmt::format("{}-{}", parent, index);
}

std::string_view parent_in_name(std::string_view name) {
  const std::size_t dash = name.rfind('-');
  if (dash == std::string_view::npos || !parse_index(name.substr(dash + 1))) return {};
  return name.substr(0, dash);
}

Kind snapshot_kind(Kind override_kind) {
  override_kind.name += "Snapshot";
  return override_kind;
}

Object make_snapshot(const ObjectRef& parent, const Json& spec, std::string_view hash,
                     std::int64_t index) {
  const Kind kind = snapshot_kind(parent.kind);
  PartialObject head{kind.api_version(), kind.name,
                     child_of(parent, snapshot_name(parent.key.name, index))};
  head.metadata.labels = {{parent_label, parent.key.name},
                          {index_label, std::to_string(index)},
                          {latest_label, "true"}};
  Object snapshot{to_json(head)};
  JsonObject& body = snapshot.json.as_object()["spec"].emplace_object();
  body["overrideHash"] = hash;
  body["overrideSpec"] = spec;
  return snapshot;
}

}  // namespace keelson::loops::overrides
