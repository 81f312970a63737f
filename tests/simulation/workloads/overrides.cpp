#include <keelson/finalizer.hpp>

#include <algorithm>
#include <array>
#include "loops/overrides/history.hpp"
#include "loops/overrides/loop.hpp"
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

namespace overrides = loops::overrides;

class OverrideWorkload final : public Workload {
 public:
  OverrideWorkload(World& world, bool namespaced)
      : Workload(world),
        scope_(namespaced ? overrides::Scope::namespaced : overrides::Scope::cluster),
        kind_("placement.kubernetes-fleet.io/v1alpha1", overrides::override_kind(scope_).name),
        snapshot_kind_(overrides::snapshot_kind(kind_)),
        keys_{Key{namespaced ? "team" : "", "a"}, Key{namespaced ? "team" : "", "b"}} {
    world.serve(kind_, namespaced);
    world.serve(snapshot_kind_, namespaced);
    world.collected.push_back(snapshot_kind_);
  }

  void install(const Host& host) override {
    overrides::add_loop(host.manager, scope_, {.history_limit = history_limit}, host.options);
  }

  void act() override {
    if (world_.rolls(Fault::new_version)) {
      std::erase(world_.collected, snapshot_kind_);
      world_.change_version({&kind_, &snapshot_kind_}, scope_ == overrides::Scope::namespaced);
      world_.collected.push_back(snapshot_kind_);
    }
    const Key key = world_.users.pick(keys_);
    const Field spec{"/spec/placement/name", world_.users.pick(std::array{"x", "y", "z"})};
    if (!world_.find(kind_, key)) return world_.create(kind_, key, {spec});
    switch (world_.users.below(10)) {
      case 0: return world_.remove(kind_, key);
      case 1: return world_.change(kind_, key, {{"/metadata/finalizers", nullptr}});
      case 2:
      case 3: return damage_history(key);
      default: return world_.change(kind_, key, {spec});
    }
  }

  void audit(const Write& write) override {
    if (!write.to("overridesnapshots")) return;
    for (const Key& key : keys_) {
      const History history = history_of(key);
      world_.require(count_latest(history) <= 1, "never two latest snapshots", key);
      if (write.method != Method::post || history.empty() ||
          history.back().uid() != write.result.uid()) {
        continue;
      }
      world_.require(history.size() <= history_limit, "a new snapshot never passes the limit", key);
      const auto is_repeated = [&](const Object& earlier) {
        return index_of(earlier) + 1 == index_of(write.result) &&
               spec_in(earlier) == spec_in(write.result);
      };
      world_.require(std::ranges::none_of(history, is_repeated),
                     "a new snapshot never repeats the one before", key);
    }
  }

  void check_converged() override {
    std::size_t accounted_for = 0;
    for (const Key& key : keys_) {
      const auto parent = world_.find(kind_, key);
      if (!parent) continue;
      const ObjectMeta metadata = parent->metadata().value();
      world_.require(!metadata.deletion_timestamp, "a deleted override goes", key);
      world_.require(has_finalizer(metadata, overrides::cleanup_finalizer),
                     "an override ends with its finalizer", key);
      const History history = history_of(key);
      world_.require(count_latest(history) == 1 && is_latest(history.back()) &&
                         spec_in(history.back()) == parent->json.at("spec") &&
                         history.size() <= history_limit,
                     "the highest snapshot ends as the latest, with the override's spec", key);
      accounted_for += history.size();
    }
    world_.require(world_.server.keys(snapshot_kind_).size() == accounted_for,
                   "no snapshot ends outside a history", {"", snapshot_kind_.name});
  }

 private:
  using History = std::vector<Object>;
  static constexpr std::size_t history_limit = 3;

  static bool is_latest(const Object& snapshot) {
    return string_at(snapshot.json, label_at(overrides::latest_label)) == "true";
  }
  static std::ptrdiff_t count_latest(const History& history) {
    return std::ranges::count_if(history, is_latest);
  }
  static int index_of(const Object& snapshot) {
    return std::stoi(std::string{string_at(snapshot.json, label_at(overrides::index_label))});
  }
  static const Json& spec_in(const Object& snapshot) {
    return snapshot.json.at("spec").at("overrideSpec");
  }

  /// As Fleet finds it, by label. The lowest index comes first.
  [[nodiscard]] History history_of(const Key& parent) const {
    History history;
    for (const Key& key : world_.server.keys(snapshot_kind_)) {
      if (!key.name.starts_with(parent.name)) continue;
      Object snapshot = *world_.find(snapshot_kind_, key);
      if (string_at(snapshot.json, label_at(overrides::parent_label)) != parent.name) continue;
      history.push_back(std::move(snapshot));
    }
    std::ranges::sort(history, {}, index_of);
    return history;
  }

  void damage_history(const Key& parent) {
    const History history = history_of(parent);
    if (history.empty()) return;
    const Key key = (world_.users.percent(50) ? history.back() : world_.users.pick(history)).key();
    switch (world_.users.below(3)) {
      case 0: return world_.remove(snapshot_kind_, key);
      case 1:
        return world_.change(snapshot_kind_, key, {{label_at(overrides::latest_label), "false"}});
      default:
        return world_.change(snapshot_kind_, key, {{label_at(overrides::parent_label), nullptr}});
    }
  }

  overrides::Scope scope_;
  Kind kind_;
  Kind snapshot_kind_;
  std::array<Key, 2> keys_;
};

}  // namespace

std::unique_ptr<Workload> override_workload(World& world, bool namespaced) {
  return std::make_unique<OverrideWorkload>(world, namespaced);
}

}  // namespace keelson::simulation
