#include "loops/kubedns_defaults/loop.hpp"

#include <keelson/kinds/core.hpp>
#include <keelson/kubedns.hpp>
#include <keelson/owner.hpp>
#include "loops/common/children.hpp"

#include <utility>

namespace keelson::loops::kubedns_defaults {
namespace {

constexpr const char* loop_name = "kubedns-defaults";
constexpr const char* result_suffix = "-kubedns";

/// Errors are permanent.
Result<ConfigMap> wanted_result(const Object& cluster) {
  const auto completed = complete_kube_dns(cluster);
  if (!completed) return completed.error().permanent();
  ConfigMap result{.metadata = child_of(cluster, cluster.key().name + result_suffix)};
  if (result.metadata.name.size() > 253) {
    return Error{Errc::invalid,
                 "metadata.name: it must have at most 245 characters, so that NAME-kubedns can "
                 "name a ConfigMap"}
        .permanent();
  }
  result.data["kubeDNS.json"] = to_text(*completed);
  return result;
}

Task<Result<void>> publish(Context context, ObjectRef cluster, std::int64_t generation,
                           ConfigMap result) {
  const auto held = co_await context.find<ConfigMap>(result.key());
  if (!held) co_return held.error();
  ObjectMeta metadata = *held ? (*held)->metadata : ObjectMeta{.ns = cluster.key.ns};
  const auto claims = adopt(metadata, cluster);
  if (!claims) co_return claims.error().during("ConfigMap").permanent();
  if (*claims) {
    const auto current = co_await is_current(context.client(), cluster, generation);
    if (!current) co_return current.error();
    if (!*current) co_return Result<void>{};
  }
  result.metadata.resource_version = metadata.resource_version;
  const auto applied = co_await context.client().apply(result);
  if (!applied) co_return judged(applied.error().during("applying the ConfigMap"));
  co_return Result<void>{};
}

Task<Result<Next>> reconcile(Ref<Object> cluster, Context context) {
  const auto metadata = cluster->metadata();
  if (!metadata) co_return metadata.error().permanent();
  if (metadata->deletion_timestamp) co_return Next::idle();
  const ObjectRef owner = ref_of(*cluster);
  auto result = wanted_result(*cluster);
  if (!result) {
    co_return co_await conclude(context, loop_name, owner, metadata->generation, "InvalidCluster",
                                result.error());
  }
  const auto published = co_await publish(context, owner, metadata->generation, std::move(*result));
  if (published) co_return Next::idle();
  co_return co_await conclude(context, loop_name, owner, metadata->generation, "PublishFailed",
                              published.error());
}

}  // namespace

Controller add_loop(Manager& manager, ControllerOptions options) {
  const Kind cluster{"kops.k8s.io/v1alpha2", "Cluster"};
  manager.describe({.kind = cluster, .plural = "clusters", .namespaced = true});
  declare_children(manager, cluster, {kind_of<ConfigMap>()});
  declare_warnings(manager);
  return manager.control(loop_name, cluster)
      .options(std::move(options))
      .when(generation_changed())
      .watches<ConfigMap>(owner_by_suffix(result_suffix), {.shard_local = true})
      .reconcile(reconcile);
}

}  // namespace keelson::loops::kubedns_defaults
