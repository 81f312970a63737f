#include "loops/overrides/loop.hpp"

#include <keelson/finalizer.hpp>
#include <keelson/owner.hpp>
#include <keelson/text.hpp>
#include "loops/common/children.hpp"
#include "loops/overrides/history.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

namespace keelson::loops::overrides {
namespace {

constexpr const char* parent_pointer =
    "/metadata/labels/kubernetes-fleet.io~1parent-resource-override";

const char* loop_name(Scope scope) {
  return scope == Scope::cluster ? "cluster-resource-override" : "resource-override";
}

/// By name too, which reaches an override whose next name a stranger held.
std::vector<Key> overrides_concerned(const Entry& snapshot) {
  const std::string_view labelled = snapshot.label(parent_label).value_or("");
  const std::string_view named = parent_in_name(snapshot.name());
  std::vector<Key> keys;
  if (!labelled.empty()) keys.push_back({std::string{snapshot.ns()}, std::string{labelled}});
  if (!named.empty() && named != labelled) {
    keys.push_back({std::string{snapshot.ns()}, std::string{named}});
  }
  return keys;
}

ListOptions history_of(const Key& parent) {
  return {.ns = parent.ns, .labels = fmt::format("{}={}", parent_label, parent.name)};
}

Task<Result<void>> remove_snapshot(Client client, Kind kind, ObjectMeta snapshot) {
  const ObjectRef exactly{std::move(kind), snapshot.key(), snapshot.uid};
  const auto removed = co_await client.remove(exactly);
  if (removed || removed.is(Errc::not_found)) co_return Result<void>{};
  co_return removed.error().during("deleting snapshot " + snapshot.name);
}

/// One reconcile of an override that is not being deleted.
class Pass {
 public:
  Pass(Scope scope, Context context, Ref<Object> parent)
      : scope_(scope),
        context_(std::move(context)),
        object_(std::move(parent)),
        parent_(ref_of(*object_)),
        kind_(snapshot_kind(override_kind(scope))) {}

  [[nodiscard]] Task<Result<void>> run(std::size_t limit) const {
    const Json* spec = find_at(object_->json, "/spec");
    if (spec == nullptr) co_return Error{Errc::invalid, "the override has no spec"};
    const auto reclaimed = co_await reclaim_strays();
    if (!reclaimed) co_return reclaimed.error();
    if (*reclaimed) co_return Result<void>{};  // The repair itself wakes the next pass.

    const std::string hash = stored_hash(scope_, *spec);
    const auto settled = co_await is_settled_in_cache(hash, limit);
    if (!settled) co_return settled.error();
    if (*settled) co_return Result<void>{};

    // From the server: a snapshot that the cache had yet to see would be left marked latest.
    auto history = co_await context_.client().list<Snapshot>(kind_, history_of(parent_.key));
    if (!history) co_return history.error().during("listing snapshots");
    const auto plan = decide(std::move(*history), hash, limit);
    if (!plan) co_return plan.error();

    if (plan->create) {
      const auto clear = co_await may_create(snapshot_name(parent_.key.name, *plan->create));
      if (!clear) co_return clear.error();
      if (!*clear) co_return Result<void>{};
    }
    auto tidied = co_await tidy(*plan);
    if (!tidied || !plan->create) co_return tidied;
    Object snapshot = make_snapshot(parent_, *spec, hash, *plan->create);
    snapshot.json.at("apiVersion") = kind_.api_version();  // It may differ from the override's.
    const auto created = co_await context_.client().create(snapshot);
    if (!created) co_return created.error().during("creating snapshot " + snapshot.key().name);
    context_.log().info("snapshot taken", {{"snapshot", snapshot.key().name}});
    co_return Result<void>{};
  }

  [[nodiscard]] std::int64_t generation() const {
    return integer_at(object_->json, "/metadata/generation").value_or(0);
  }

 private:
  /// A stale "yes" is harmless, since whatever the cache has yet to see will wake another pass.
  [[nodiscard]] Task<Result<bool>> is_settled_in_cache(std::string hash, std::size_t limit) const {
    const Query labelled{.ns = parent_.key.ns,
                         .field = FieldMatch{parent_pointer, parent_.key.name}};
    const auto cached = co_await context_.list<Snapshot>(kind_, labelled);
    if (!cached) co_return cached.error();
    std::vector<Snapshot> history;
    history.reserve(cached->size());
    for (const Ref<Snapshot>& snapshot : *cached) history.push_back(*snapshot);
    const auto plan = decide(std::move(history), hash, limit);
    co_return plan && plan->empty();
  }

  /// Gives the parent label back to snapshots that this override controls. True if any lacked it.
  [[nodiscard]] Task<Result<bool>> reclaim_strays() const {
    const Query owned{.ns = parent_.key.ns, .owner_uid = parent_.uid};
    const auto children = co_await context_.list<PartialObject>(kind_, owned);
    if (!children) co_return children.error();
    bool any = false;
    for (const Ref<PartialObject>& child : *children) {
      const ObjectMeta& metadata = child->metadata;
      if (metadata.label(parent_label) == parent_.key.name ||
          parent_in_name(metadata.name) != parent_.key.name ||
          control_of(metadata, parent_) != Control::ours) {
        continue;
      }
      // Another may have become the latest while this one was out of sight.
      Labels labels{{parent_label, parent_.key.name}, {latest_label, "false"}};
      const auto labelled = co_await set_labels(metadata, std::move(labels));
      if (!labelled) co_return labelled.error();
      any = true;
    }
    co_return any;
  }

  /// Asked before the demotion, so that the latest snapshot stands if it can have no successor.
  [[nodiscard]] Task<Result<bool>> may_create(std::string name) const {
    const auto holder = co_await context_.find<Entry>(kind_, Key{parent_.key.ns, name});
    if (!holder) co_return holder.error();
    if (*holder && (*holder)->label(parent_label) != parent_.key.name) {
      co_return Error{Errc::invalid, fmt::format("{} {} exists but lacks the label {}={}",
                                                 kind_.name, name, parent_label, parent_.key.name)};
    }
    co_return co_await is_current(context_.client(), parent_, generation());
  }

  [[nodiscard]] Task<Result<void>> tidy(Plan plan) const {
    for (const ObjectMeta& old : plan.trim) {
      auto removed = co_await remove_snapshot(context_.client(), kind_, old);
      if (!removed) co_return removed;
    }
    for (const ObjectMeta& old : plan.demote) {
      auto demoted = co_await mark_latest(old, "false");
      if (!demoted) co_return demoted;
    }
    if (plan.promote) co_return co_await mark_latest(*plan.promote, "true");
    co_return Result<void>{};
  }

  [[nodiscard]] Task<Result<void>> mark_latest(ObjectMeta snapshot, const char* value) const {
    return set_labels(std::move(snapshot), {{latest_label, value}});
  }

  [[nodiscard]] Task<Result<void>> set_labels(ObjectMeta snapshot, Labels labels) const {
    const Patch change = Patch::labels(labels).if_version(snapshot.resource_version);
    const auto patched = co_await context_.client().patch<Ignored>(kind_, snapshot.key(), change);
    if (patched) co_return Result<void>{};
    Error failure = patched.error().during("labelling snapshot " + snapshot.name);
    // The plan counted on a snapshot that has gone, which is a lost race like any other.
    if (failure.code == Errc::not_found) failure.code = Errc::conflict;
    co_return failure;
  }

  Scope scope_;
  Context context_;
  Ref<Object> object_;
  ObjectRef parent_;
  Kind kind_;
};

Task<Result<Next>> report(Scope scope, Ref<Object> parent, Context context, Error failure) {
  return conclude(std::move(context), loop_name(scope), ref_of(*parent),
                  integer_at(parent->json, "/metadata/generation").value_or(0), "SnapshotFailed",
                  judged(failure));
}

Task<Result<Next>> keep_history(Scope scope, Settings settings, Ref<Object> parent,
                                Context context) {
  const Pass pass{scope, context, parent};
  const auto done = co_await pass.run(settings.history_limit);
  if (done) co_return Next::idle();
  co_return co_await report(scope, std::move(parent), std::move(context), done.error());
}

Task<Result<Next>> delete_history(Scope scope, Ref<Object> parent, Context context) {
  // No snapshot can carry such a name as its label, and the server would refuse the selector.
  if (!is_label_value(parent->key().name)) co_return Next::idle();
  // One by one, by uid: a late request for the collection could take a namesake's new history.
  const Kind kind = snapshot_kind(override_kind(scope));
  ListOptions which = history_of(parent->key());
  which.metadata_only = true;
  const auto history = co_await context.client().list<PartialObject>(kind, which);
  if (!history) co_return history.error().during("listing snapshots");
  for (const PartialObject& snapshot : *history) {
    const auto removed = co_await remove_snapshot(context.client(), kind, snapshot.metadata);
    if (!removed) co_return removed.error();
  }
  co_return Next::idle();
}

}  // namespace

Kind override_kind(Scope scope) {
  // Some releases of Fleet prefer a v1 that lacks members, which a write through it would reset.
  return {"placement.kubernetes-fleet.io/v1beta1,v1alpha1,*",
          scope == Scope::cluster ? "ClusterResourceOverride" : "ResourceOverride"};
}

Controller add_loop(Manager& manager, Scope scope, Settings settings, ControllerOptions options) {
  auto guarded =
      with_finalizer<Object>(cleanup_finalizer, std::bind_front(keep_history, scope, settings),
                             std::bind_front(delete_history, scope));
  options.field_manager = "override-controller";
  const Kind parents = override_kind(scope);
  const Kind snapshots = snapshot_kind(parents);
  for (const Kind& kind : {parents, snapshots}) {
    manager.describe({.kind = kind,
                      .plural = lower_case(kind.name) + 's',
                      .namespaced = scope == Scope::namespaced});
  }
  declare_children(manager, parents, {snapshots});
  declare_warnings(manager, scope == Scope::cluster ? "default" : "");
  return manager.control(loop_name(scope), parents)
      .may(parents, {rbac::patch})
      .may(snapshots, {rbac::remove})
      .options(std::move(options))
      .when(generation_changed() || field_changed("/metadata/finalizers"))
      .watches(snapshots, overrides_concerned, {.indexes = {parent_pointer}, .shard_local = true})
      .reconcile([scope, guarded = std::move(guarded)](Ref<Object> parent, Context context) {
        if (is_label_value(parent->key().name) ||
            !string_at(parent->json, "/metadata/deletionTimestamp").empty()) {
          return guarded(std::move(parent), std::move(context));
        }
        return report(scope, std::move(parent), std::move(context),
                      {Errc::invalid,
                       "metadata.name: snapshots carry it as a label, so it must have at most 63 "
                       "characters"});
      });
}

}  // namespace keelson::loops::overrides
