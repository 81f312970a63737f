#include "plan.hpp"

namespace kv {
namespace {

Task<Result<void>> keep_backups(Ref<KeyValueStore> store, Context ctx, std::string image) {
  if (store->spec.backup) {
    const auto applied = co_await ctx.client().apply(backups_for(*store, image));
    co_return applied ? Result<void>{} : applied.error();
  }
  const auto job =
      co_await ctx.find<CronJob>({store->metadata.ns, store->metadata.name + "-backup"});
  if (!job) co_return job.error();
  if (!*job || control_of((*job)->metadata, *store) != Control::ours) co_return Result<void>{};
  co_return co_await ctx.client().remove(ref_of(**job));
}

Task<Result<Next>> restart_a_member(Ref<KeyValueStore> store, StatefulSet members, Context ctx) {
  const auto pods =
      co_await ctx.list<Pod>({.ns = store->metadata.ns, .owner_uid = members.metadata.uid});
  if (!pods) co_return pods.error();
  const Ref<Pod> pod = next_to_restart(members, *pods);
  if (!pod) co_return Next::idle();
  const auto evicted = co_await ctx.client().evict(pod->key(), {.uid = pod->metadata.uid});
  if (evicted.is(Errc::disruption_budget)) co_return Next::retry();
  if (!evicted) co_return evicted.error();
  ctx.event(*store, EventType::normal, "Restarting", "evicted " + pod->metadata.name);
  co_return Next::idle();
}

Task<Result<Next>> reconcile(std::string backup_image, Ref<KeyValueStore> store, Context ctx) {
  if (store->metadata.deletion_timestamp) co_return Next::idle();
  const Client client = ctx.client();
  if (const auto service = co_await client.apply(service_for(*store)); !service)
    co_return service.error();
  if (const auto budget = co_await client.apply(budget_for(*store)); !budget)
    co_return budget.error();
  if (const auto backups = co_await keep_backups(store, ctx, backup_image); !backups)
    co_return backups.error();
  const auto members = co_await client.apply(members_for(*store));
  if (!members) co_return members.error();

  const KeyValueStore report{.metadata = {.name = store->metadata.name, .ns = store->metadata.ns},
                             .status = status_for(*store, *members, ctx.clock()->wall_time())};
  if (const auto reported = co_await client.apply_status(report); !reported)
    co_return reported.error();
  co_return co_await restart_a_member(store, *members, ctx);
}

std::vector<Key> store_of(const Entry& pod) {
  return {{std::string{pod.ns()}, std::string{pod.label(store_label).value_or("")}}};
}

}  // namespace

void add_controller(Manager& manager, const std::string& backup_image) {
  manager.control<KeyValueStore>("stores")
      .owns<Service>()
      .owns<StatefulSet>()
      .owns<PodDisruptionBudget>()
      .owns<CronJob>()
      .watches<Pod>(store_of, {.labels = store_label})
      .may<CronJob>({rbac::remove})
      .may<Pod>({rbac::create}, {.subresource = "eviction"})
      .concurrency(4)
      .reconcile(std::bind_front(reconcile, backup_image));
}

}  // namespace kv
