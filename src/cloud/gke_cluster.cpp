#include "cloud/gke_cluster.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

namespace keelson::cloud {
namespace {

struct NodePool {
  std::vector<std::string> instance_group_urls;
};
BOOST_DESCRIBE_STRUCT(NodePool, (), (instance_group_urls))

struct ClusterReply {
  std::vector<NodePool> node_pools;
};
BOOST_DESCRIBE_STRUCT(ClusterReply, (), (node_pools))

/// A missing project, cluster or group must not be mistaken for a missing VM.
Error not_about_the_vm(Error error) {
  if (error.code == Errc::not_found) error.code = Errc::failed;
  return error;
}

bool any_refers(const std::vector<std::string>& referrers, const std::vector<std::string>& urls) {
  return std::ranges::any_of(urls, [&](const std::string& url) {
    const std::string unmanaged =
        boost::algorithm::replace_last_copy(url, "/instanceGroupManagers/", "/instanceGroups/");
    return std::ranges::count(referrers, url) + std::ranges::count(referrers, unmanaged) > 0;
  });
}

/// The VM's owner can edit "created-by", so it proves nothing, but it usually saves calls.
void put_creator_first(std::vector<std::string>& urls, const Instance& vm) {
  const auto creator = Group::from_url(vm.item("created-by").value_or(""));
  if (!creator) return;
  const auto named = std::ranges::find_if(urls, [&](const std::string& url) {
    const auto group = Group::from_url(url);
    return group && *group == *creator;
  });
  if (named != urls.end()) std::iter_swap(urls.begin(), named);
}

}  // namespace

GkeCluster::GkeCluster(GkeSettings settings, Compute compute, Metadata metadata, Tokens tokens,
                       Environment environment)
    : settings_(std::move(settings)),
      compute_(std::move(compute)),
      metadata_(std::move(metadata)),
      tokens_(std::move(tokens)),
      environment_(std::move(environment)),
      calls_(CallMetrics::of_calls(environment_.metrics)),
      site_([this] { return discover(); }, environment_.clock) {}

Task<Result<void>> GkeCluster::locate() {
  const auto site = co_await site_.get();
  if (!site) co_return site.error();
  co_return Result<void>{};
}

Task<Result<std::optional<FoundInstance>>> GkeCluster::find_instance(std::string name) {
  const auto site = co_await site_.get();
  if (!site) co_return site.error();
  for (const std::string& zone : (*site)->zones) {
    auto vm = co_await compute_.instance({.project = project(), .zone = zone, .name = name});
    if (vm.is(Errc::not_found)) continue;
    if (!vm) co_return vm.error();
    // Compute also answers to a VM's number, which is not its name.
    if (!vm->name.empty() && vm->name != name) continue;
    co_return std::optional{FoundInstance{.zone = zone, .instance = std::move(*vm)}};
  }
  co_return std::optional<FoundInstance>{};
}

Task<Result<bool>> GkeCluster::has_member(FoundInstance vm, bool ask_referrers) {
  if (!vm.instance.id) co_return Error{Errc::malformed, "Compute gave the VM no id"};
  const InstanceId id = *vm.instance.id;
  auto urls = co_await group_urls();
  if (!urls) co_return urls.error();
  if (ask_referrers) {
    const auto referrers = co_await compute_.referrers(
        {.project = project(), .zone = vm.zone, .name = vm.instance.name});
    if (referrers && any_refers(*referrers, *urls)) co_return true;
  }

  put_creator_first(*urls, vm.instance);
  Result<bool> outcome = false;
  for (const std::string& url : *urls) {
    const auto group = Group::from_url(url);
    if (!group) outcome = group.error();
    if (!group || !lies_in(vm.zone, group->location)) continue;
    const auto managed = co_await compute_.manages(project(), *group, id);
    if (managed && *managed) co_return true;
    if (!managed) outcome = not_about_the_vm(managed.error());
  }
  co_return outcome;
}

Task<Result<std::vector<std::string>>> GkeCluster::group_urls() {
  const auto site = co_await site_.get();
  if (!site) co_return site.error();
  const TimePoint started = std::chrono::steady_clock::now();
  const auto cluster =
      co_await (*site)->container.fetch<ClusterReply>({.target = (*site)->cluster_target});
  calls_.record_call("container.ProjectsLocationsClustersService.Get", cluster, started);
  if (!cluster) co_return not_about_the_vm(cluster.error()).during("getting the cluster");
  std::vector<std::string> urls;
  for (const NodePool& pool : cluster->node_pools) {
    urls.insert(urls.end(), pool.instance_group_urls.begin(), pool.instance_group_urls.end());
  }
  co_return urls;
}

Task<Result<Expiring<Ref<GkeCluster::Site>>>> GkeCluster::discover() const {
  const auto name = co_await setting_or_attribute(settings_.name, "cluster-name");
  if (!name) co_return name.error();
  const auto location = co_await setting_or_attribute(settings_.location, "cluster-location");
  if (!location) co_return location.error();
  const auto container = co_await container_endpoint();
  if (!container) co_return container.error();
  auto zones = co_await zones_around(*location);
  if (!zones) co_return zones.error();
  auto target = api_target(container->as_base().path, {"v1", "projects", project(), "locations",
                                                       *location, "clusters", *name});
  if (!target) co_return Error{Errc::bad_input, target.error().text()};
  Site site{.zones = std::move(*zones),
            .container = {{.server = container->origin}, tokens_, environment_},
            .cluster_target = std::move(*target)};
  co_return Expiring<Ref<Site>>{.value = std::make_shared<const Site>(std::move(site))};
}

Task<Result<std::string>> GkeCluster::setting_or_attribute(std::string setting,
                                                           std::string attribute) const {
  if (!setting.empty()) co_return setting;
  auto value = co_await metadata_.attribute(attribute);
  if (!value || !value->empty()) co_return value;
  co_return Error{Errc::bad_input,
                  fmt::format("{} is not set, here or in the VM's metadata", attribute)};
}

Task<Result<Endpoint>> GkeCluster::container_endpoint() const {
  if (settings_.container) co_return *settings_.container;
  std::string url;
  // Someone who has named the cluster may be running outside it, with no metadata server.
  if (settings_.name.empty() || settings_.location.empty()) {
    auto named = co_await metadata_.attribute("gke-api-endpoint");
    if (!named) co_return named.error();
    url = std::move(*named);
  }
  auto endpoint = Endpoint::parse(url.empty() ? "https://container.googleapis.com" : url);
  if (!endpoint) co_return endpoint.error().during("the VM's gke-api-endpoint");
  co_return endpoint;
}

Task<Result<std::vector<std::string>>> GkeCluster::zones_around(std::string location) const {
  if (!settings_.zones.empty()) co_return settings_.zones;
  const auto region = region_of(location);
  if (!region) co_return region.error().during("the cluster's location");
  auto zones = co_await compute_.zones(project());
  if (!zones) co_return not_about_the_vm(zones.error()).during("listing the project's zones");
  std::erase_if(*zones, [&](const std::string& zone) { return !lies_in(zone, *region); });
  if (zones->empty()) {
    co_return Error{Errc::bad_input,
                    fmt::format("project {} has no zone in {}", project(), *region)};
  }
  const auto own = std::ranges::find(*zones, location);
  if (own != zones->end()) std::rotate(zones->begin(), own, own + 1);
  co_return zones;
}

}  // namespace keelson::cloud
