#include "site.hpp"

namespace sites {
namespace {

using namespace keelson;

// One ConfigMap in each namespace lists the hosts of all its Sites.
constexpr const char* directory_name = "site-directory";

Deployment deployment_for(const Site& site) {
  const Labels labels{{"example.com/site", site.metadata.uid}};
  Deployment wanted;
  wanted.metadata = child_of(site, site.metadata.name);
  wanted.spec.replicas = site.spec.replicas;
  wanted.spec.selector.match_labels = labels;
  wanted.spec.template_.metadata.labels = labels;
  wanted.spec.template_.spec.containers = {{.name = "web", .image = site.spec.image}};
  return wanted;
}

SiteStatus status_for(const Site& site, const Deployment& deployment, WallTime now) {
  const bool ready = deployment.status.observed_generation == deployment.metadata.generation &&
                     deployment.status.updated_replicas == deployment.spec.replicas &&
                     deployment.status.ready_replicas == deployment.spec.replicas;
  SiteStatus status{site.metadata.generation, site.status.conditions};
  set_condition(status.conditions,
                {.type = "Ready",
                 .status = ready ? ConditionStatus::True : ConditionStatus::False,
                 .reason = ready ? "Serving" : "RollingOut"},
                now);
  return status;
}

Task<Result<Next>> publish(Ref<Site> site, Context ctx) {
  const auto deployment = co_await ctx.client().apply(deployment_for(*site));
  if (!deployment) co_return deployment.error().during("applying the Deployment");

  // Each Site is the field manager of its own entry, so that it leaves the others alone.
  const ConfigMap entry{.metadata = {.name = directory_name, .ns = site->metadata.ns},
                        .data = {{site->metadata.name, site->spec.host}}};
  const auto listed =
      co_await ctx.client().apply(entry, {.field_manager = "site-" + site->metadata.uid});
  if (!listed) co_return listed.error().during("adding to the directory");

  const Site report{.metadata = {.name = site->metadata.name, .ns = site->metadata.ns},
                    .status = status_for(*site, *deployment, ctx.clock()->wall_time())};
  const auto reported = co_await ctx.client().apply_status(report);
  if (!reported) co_return reported.error().during("reporting status");
  co_return Next::idle();
}

// The cluster deletes the Deployment with its owner. The shared directory needs a finalizer.
Task<Result<Next>> withdraw(Ref<Site> site, Context ctx) {
  const Json change{{"data", {{site->metadata.name, nullptr}}}};
  const auto removed = co_await ctx.client().patch<ConfigMap>({site->metadata.ns, directory_name},
                                                              Patch::merge(change));
  if (!removed && !removed.is(Errc::not_found)) co_return removed.error();
  co_return Next::idle();
}

}  // namespace

void add_controller(Manager& manager) {
  manager.control<Site>("sites").owns<Deployment>().concurrency(4).reconcile(
      with_finalizer<Site>("example.com/directory", publish, withdraw));
}

}  // namespace sites
