#include <keelson/kubedns.hpp>
#include <keelson/patch.hpp>
#include <keelson/quantity.hpp>
#include "model/base/ip_address.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace keelson {
namespace kops {
namespace {

struct NodeLocalDns {
  std::optional<bool> enabled;
  std::optional<std::string> image;
  std::string local_ip;
  std::optional<bool> forward_to_kube_dns;
  std::optional<Quantity> memory_request;
  std::optional<Quantity> cpu_request;
  static constexpr JsonNames<2> json_names{
      {{"local_ip", "localIP"}, {"forward_to_kube_dns", "forwardToKubeDNS"}}};
};
BOOST_DESCRIBE_STRUCT(NodeLocalDns, (),
                      (enabled, image, local_ip, forward_to_kube_dns, memory_request, cpu_request))

/// The settings that have defaults. All others pass through.
struct KubeDns {
  std::int64_t cache_max_size = 0;
  std::int64_t cache_max_concurrent = 0;
  std::string domain;
  std::string server_ip;
  std::vector<std::string> upstream_nameservers;
  std::optional<Quantity> memory_request;
  std::optional<Quantity> cpu_request;
  std::optional<Quantity> memory_limit;
  NodeLocalDns node_local_dns;
  static constexpr JsonNames<2> json_names{
      {{"server_ip", "serverIP"}, {"node_local_dns", "nodeLocalDNS"}}};
};
BOOST_DESCRIBE_STRUCT(KubeDns, (),
                      (cache_max_size, cache_max_concurrent, domain, server_ip,
                       upstream_nameservers, memory_request, cpu_request, memory_limit,
                       node_local_dns))

/// What the defaults depend on, whichever version it was read from.
struct Surroundings {
  bool aws = false;
  bool ipv6_only = false;
  std::string domain;
  std::string service_range;
  std::string service_range_pointer;
};

constexpr std::array<std::string_view, 7> clouds{"aws",     "azure",     "digitalocean", "gce",
                                                 "hetzner", "openstack", "scaleway"};

Error fault_at(std::string pointer, Error cause) {
  std::ranges::replace(pointer, '/', '.');
  cause.code = Errc::bad_input;
  cause.doing = pointer.substr(1) + cause.doing;
  return cause;
}

Error fault_at(std::string pointer, std::string cause) {
  return fault_at(std::move(pointer), Error{Errc::bad_input, std::move(cause)});
}

/// Absent and null give `T{}`.
template <class T>
Result<T> read_at(const Object& cluster, const std::string& pointer) {
  const Json* found = find_at(cluster.json, pointer);
  if (found == nullptr || found->is_null()) return T{};
  auto value = from_json<T>(*found);
  if (!value) return fault_at(pointer, value.error());
  return value;
}

Result<IpRange> read_range(const std::string& text, const std::string& pointer) {
  if (const auto range = IpRange::parse(text)) return *range;
  return fault_at(pointer, fmt::format(R"("{}" is not a CIDR such as 100.64.0.0/13)", text));
}

Result<bool> is_on_aws(const Object& cluster, bool cloud_is_object) {
  const std::string pointer = "/spec/cloudProvider";
  if (cloud_is_object) {
    if (auto cloud = read_at<Object>(cluster, pointer); !cloud) return cloud.error();
    const auto aws = read_at<Object>(cluster, pointer + "/aws");
    if (!aws) return aws.error();
    return !aws->json.is_null();
  }
  const auto name = read_at<std::string>(cluster, pointer);
  if (!name) return name.error();
  if (name->empty() || std::ranges::find(clouds, *name) != clouds.end()) return *name == "aws";
  return fault_at(pointer, fmt::format(R"("{}" is not one of {})", *name, fmt::join(clouds, ", ")));
}

Result<Surroundings> read_surroundings(const Object& cluster) {
  const Kind kind = cluster.kind();
  if (kind.name != "Cluster") return fault_at("/kind", "expected Cluster");
  if (kind.group != "kops.k8s.io" || (kind.version != "v1alpha2" && kind.version != "v1alpha3")) {
    return fault_at("/apiVersion", "expected kops.k8s.io/v1alpha2 or kops.k8s.io/v1alpha3");
  }
  const bool newer = kind.version == "v1alpha3";
  const std::string networking = newer ? "/spec/networking" : "/spec";
  for (const std::string& parent : {std::string{"/spec"}, networking}) {
    if (auto object = read_at<Object>(cluster, parent); !object) return object.error();
  }

  Surroundings found{.service_range_pointer = networking + "/serviceClusterIPRange"};
  const auto aws = is_on_aws(cluster, newer);
  if (!aws) return aws.error();
  found.aws = *aws;

  const std::string cluster_range_pointer = networking + "/nonMasqueradeCIDR";
  const auto cluster_range = read_at<std::string>(cluster, cluster_range_pointer);
  if (!cluster_range) return cluster_range.error();
  if (!cluster_range->empty()) {
    const auto range = read_range(*cluster_range, cluster_range_pointer);
    if (!range) return range.error();
    found.ipv6_only = range->is_ipv6();
  }

  const auto services = read_at<std::string>(cluster, found.service_range_pointer);
  if (!services) return services.error();
  const char* usual_services = found.ipv6_only ? "fd00:5e4f:ce::/108" : "100.64.0.0/13";
  found.service_range = services->empty() ? usual_services : *services;

  const auto domain = read_at<std::string>(cluster, "/spec/clusterDNSDomain");
  if (!domain) return domain.error();
  found.domain = domain->empty() ? "cluster.local" : *domain;
  return found;
}

Result<std::string> server_address(const Surroundings& cluster) {
  const auto range = read_range(cluster.service_range, cluster.service_range_pointer);
  if (!range) return range.error();
  if (const auto address = range->address_at(10)) return address->text();
  return fault_at(cluster.service_range_pointer,
                  fmt::format("{} is too small to hold the DNS server, which is at offset 10",
                              cluster.service_range));
}

void default_quantity(std::optional<Quantity>& quantity, std::string_view usual) {
  if (!quantity || quantity->is_zero()) quantity = Quantity::parse(usual).value();
}

void complete(NodeLocalDns& cache, const Surroundings& cluster) {
  const bool enabled = cache.enabled.value_or(false);
  cache.enabled = enabled;
  if (enabled && cache.local_ip.empty()) {
    cache.local_ip = cluster.ipv6_only ? "fd00:90de:d95::1" : "169.254.20.10";
  }
  if (enabled && !cache.forward_to_kube_dns) cache.forward_to_kube_dns = false;
  default_quantity(cache.memory_request, "5Mi");
  default_quantity(cache.cpu_request, "25m");
  if (!cache.image) cache.image = "registry.k8s.io/dns/k8s-dns-node-cache:1.22.20";
}

Result<KubeDns> completed(KubeDns dns, const Surroundings& cluster) {
  if (dns.cache_max_size == 0) dns.cache_max_size = 1000;
  if (dns.cache_max_concurrent == 0) dns.cache_max_concurrent = 150;
  if (dns.domain.empty()) dns.domain = cluster.domain;
  if (dns.server_ip.empty()) {
    auto address = server_address(cluster);
    if (!address) return address.error();
    dns.server_ip = std::move(*address);
  }
  if (dns.upstream_nameservers.empty() && cluster.ipv6_only && cluster.aws) {
    dns.upstream_nameservers = {"fd00:ec2::253"};
  }
  default_quantity(dns.memory_request, "70Mi");
  default_quantity(dns.cpu_request, "100m");
  default_quantity(dns.memory_limit, "170Mi");
  complete(dns.node_local_dns, cluster);
  return dns;
}

JsonObject without_nulls(const Json* settings) {
  JsonObject kept;
  if (settings == nullptr || !settings->is_object()) return kept;
  for (const auto& member : settings->get_object()) {
    if (member.value().is_null()) continue;
    kept[member.key()] =
        member.key() == "nodeLocalDNS" ? Json(without_nulls(&member.value())) : member.value();
  }
  return kept;
}

}  // namespace
}  // namespace kops

Result<Json> complete_kube_dns(const Object& cluster) {
  const auto surroundings = kops::read_surroundings(cluster);
  if (!surroundings) return surroundings.error();
  const auto given = kops::read_at<kops::KubeDns>(cluster, "/spec/kubeDNS");
  if (!given) return given.error();
  const auto full = kops::completed(*given, *surroundings);
  if (!full) return full.error();

  Json result = kops::without_nulls(find_at(cluster.json, "/spec/kubeDNS"));
  carry_edit(result, to_json(*given), to_json(*full));
  return result;
}

}  // namespace keelson
