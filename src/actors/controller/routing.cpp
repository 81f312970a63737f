#include "actors/controller/routing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {
namespace {

void add_controller_of(const Entry& child, const Resource& primary, std::vector<Key>& keys) {
  for (const OwnerView& owner : child.owners()) {
    if (!owner.controller || !primary.kind.same_objects({owner.api_version, owner.kind})) continue;
    keys.push_back({std::string{primary.namespaced ? child.ns() : ""}, std::string{owner.name}});
  }
}

}  // namespace

bool absorb(LoopMessage& earlier, LoopMessage& later) {
  if (earlier.index() != later.index()) return false;
  if (const auto* wake = std::get_if<Wake>(&earlier)) return wake->key == std::get<Wake>(later).key;
  auto* first = std::get_if<Routed>(&earlier);
  if (first == nullptr) return true;
  auto& second = std::get<Routed>(later);
  // If a reconcile acted on the version in between, a predicate must see that version too: from A
  // to B and back to A would otherwise look like no change, and B's effects would stay.
  if (first->source != second.source || !second.change.before || !second.change.after ||
      first->change.after != second.change.before || second.before_was_read) {
    return false;
  }
  first->change.after = std::move(second.change.after);
  first->change.initial = false;
  return true;
}

std::vector<Key> keys_for(const Source& source, const Change& change, const Resource* primary) {
  if (source.predicate.test && !source.predicate.test(change)) return {};
  std::vector<Key> keys;
  if (source.role == Source::Role::primary) {
    keys.push_back(change.latest().key());
    return keys;
  }
  for (const Entry* version : {change.before.get(), change.after.get()}) {
    if (version == nullptr) continue;
    if (source.role == Source::Role::owned && primary != nullptr)
      add_controller_of(*version, *primary, keys);
    if (source.role == Source::Role::mapped)
      std::ranges::move(source.mapper(*version), std::back_inserter(keys));
  }
  return keys;
}

std::string describe_change(const Source& source, const Change& change) {
  std::string_view what = "changed";
  if (!change.before) what = change.initial ? "was listed" : "was created";
  if (!change.after) what = "was deleted";
  if (source.role == Source::Role::primary) return fmt::format("it {}", what);
  return fmt::format("{} {} {}", source.informer->kind().name, change.latest().key().text(), what);
}

}  // namespace keelson::detail
