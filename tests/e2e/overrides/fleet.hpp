#pragma once
#include <keelson/cache.hpp>
#include "e2e/loop_rig.hpp"
#include "loops/overrides/history.hpp"
#include "loops/overrides/loop.hpp"

#include <mutex>
#include <set>

namespace keelson::test::fleet {

using namespace rig;
using namespace loops::overrides;

inline const std::string both_loops = "resource-override,cluster-resource-override";
inline const std::string group = "placement.kubernetes-fleet.io";

inline bool install_fleet(Definitions which) {
  const std::string stem = "fleet/" + group;
  return install(
      which, both_loops,
      {stem + "_resourceoverrides.yaml", stem + "_resourceoverridesnapshots.yaml",
       stem + "_clusterresourceoverrides.yaml", stem + "_clusterresourceoverridesnapshots.yaml"});
}

/// An override, which is of the cluster's kind if its key has no namespace. Its specs differ in
/// one value, so that a history reads as "0:a 1:b*", where the star marks the latest.
struct Override {
  explicit Override(Key where)
      : key(std::move(where)),
        scope(key.ns.empty() ? Scope::cluster : Scope::namespaced),
        kind(group + "/v1alpha1", override_kind(scope).name),
        snapshots(snapshot_kind(kind)) {}

  Json spec(const std::string& value) const {
    // The empty matchLabels would not survive a write through Fleet's types.
    return must(parse_yaml(std::string{key.ns.empty() ? "clusterResource" : "resource"} +
                           R"(Selectors:
- {group: "", version: v1, kind: Namespace, name: shop}
policy:
  overrideRules:
  - clusterSelector: {clusterSelectorTerms: [{labelSelector: {matchLabels: {}}}]}
    jsonPatchOverrides: [{op: add, path: /a, value: ")" +
                           value + "\"}]"));
  }

  Object create_with(const Json& wanted, std::vector<std::string> finalizers = {}) const {
    Json object = to_json(PartialObject{
        kind.api_version(), kind.name, {.name = key.name, .ns = key.ns, .finalizers = finalizers}});
    object.as_object()["spec"] = wanted;
    return api().create(object);
  }
  Object create(const std::string& value) const { return create_with(spec(value)); }
  Object live() const { return {api().get(kind, key)}; }
  void edit(const std::string& value) const {
    api().patch(kind, key, Patch::merge(JsonObject{{"spec", spec(value)}}));
  }

  Key snapshot(int index) const { return {key.ns, key.name + "-" + std::to_string(index)}; }
  void label(int index, const char* name, const Json& value) const {
    Json body;
    body.emplace_object()["metadata"].emplace_object()["labels"].emplace_object()[name] = value;
    api().patch(snapshots, snapshot(index), Patch::merge(body));
  }

  std::vector<Object> history() const {
    auto found = api().list(snapshots, {.ns = key.ns, .labels = parent_label + ("=" + key.name)});
    std::ranges::sort(found, {}, [](const Object& each) {
      return std::pair{each.key().name.size(), each.key().name};
    });
    return found;
  }

  std::string summary() const {
    std::string text;
    for (const Object& each : history()) {
      const ObjectMeta metadata = must(each.metadata());
      text += (text.empty() ? "" : " ") + metadata.labels.at(index_label) + ":";
      text += string_at(each.json,
                        "/spec/overrideSpec/policy/overrideRules/0/jsonPatchOverrides/0/value");
      if (metadata.label(latest_label) != "false") {
        text += metadata.label(latest_label) == "true" ? "*" : "?";
      }
    }
    return text;
  }

  /// Waits for the summary to end like this.
  void reaches(const std::string& ending) const {
    if (!eventually([&] { return summary().ends_with(ending); })) {
      throw std::runtime_error{key.text() + " has " + summary() + ", not " + ending};
    }
  }
  void step(const std::string& value) const {
    edit(value);
    reaches(value + "*");
  }

  Key key;
  Scope scope;
  Kind kind;
  Kind snapshots;
};

/// Follows every change to snapshots, for the worst that any one history ever was.
class Witness {
 public:
  Witness() {
    std::vector<Store<Object>> stores;
    for (const Scope scope : {Scope::namespaced, Scope::cluster}) {
      stores.push_back(cache_.watch(snapshot_kind(override_kind(scope))));
      stores.back().observe({.changed = [this](const Change& change) { note(change); }});
    }
    running_.emplace(api().runner.start(cache_.run(api().client)));
    for (const auto& store : stores) must(api().runner.run(store.wait_for_sync()));
  }

  std::size_t most_latest(const Override& of) { return worst(latest_, of.key); }
  std::size_t most_snapshots(const Override& of) { return worst(all_, of.key); }

 private:
  struct Tally {
    std::set<std::string> names;
    std::size_t most = 0;
  };
  using Tallies = std::map<Key, Tally>;

  std::size_t worst(Tallies& tallies, const Key& parent) {
    const std::scoped_lock lock{mutex_};
    return tallies[parent].most;
  }

  void note(const Change& change) {
    const std::scoped_lock lock{mutex_};
    const Key key = change.latest().key();
    const auto count = [&](Tallies& tallies, bool member) {
      Tally& tally = tallies[{key.ns, std::string{parent_in_name(key.name)}}];
      tally.names.erase(key.name);
      if (member) tally.names.insert(key.name);
      tally.most = std::max(tally.most, tally.names.size());
    };
    count(all_, change.after != nullptr);
    count(latest_, change.after && change.after->label(latest_label) == "true");
  }

  std::mutex mutex_;
  Tallies all_;
  Tallies latest_;
  Cache cache_;
  std::optional<testkit::Background> running_;
};

}  // namespace keelson::test::fleet
