#include "loops/node_certificate_approver/kubernetes_policy.hpp"
#include "loops/certificates/loop.hpp"
#include "loops/node_certificate_approver/resolver.hpp"
#include "pki/dns_name.hpp"

#include <keelson/url.hpp>

namespace keelson::loops::node_approver {
namespace {

/// Just the members of a Service and an EndpointSlice that hold addresses.
struct ServiceAddresses {
  std::vector<std::string> cluster_ips;
  static constexpr JsonNames<1> json_names{{{"cluster_ips", "clusterIPs"}}};
};
BOOST_DESCRIBE_STRUCT(ServiceAddresses, (), (cluster_ips))

struct EndpointAddresses {
  std::vector<std::string> addresses;
};
BOOST_DESCRIBE_STRUCT(EndpointAddresses, (), (addresses))

struct Addressed {
  ServiceAddresses spec;
  std::vector<EndpointAddresses> endpoints;
};
BOOST_DESCRIBE_STRUCT(Addressed, (), (spec, endpoints))

/// Adds the addresses that the API server publishes for itself.
Task<Result<Reserved>> with_published_addresses(Reserved reserved, Client client) {
  const std::vector<Kind> kinds{{"v1", "Service"}, {"discovery.k8s.io/v1", "EndpointSlice"}};
  for (const Kind& kind : kinds) {
    const auto found = co_await client.get<Addressed>(kind, {"default", "kubernetes"});
    if (found.is(Errc::not_found)) continue;
    if (!found) co_return found.error().during("finding the API server's addresses");
    for (const std::string& address : found->spec.cluster_ips) reserved.add(address);
    for (const EndpointAddresses& endpoint : found->endpoints) {
      for (const std::string& address : endpoint.addresses) reserved.add(address);
    }
  }
  co_return reserved;
}

class KubernetesPolicy final : public Policy {
 public:
  KubernetesPolicy(KubernetesSettings settings, std::string_view server)
      : settings_(std::move(settings)) {
    for (const std::string& host : settings_.reserved) reserved_.add(host);
    // A kubeconfig may leave the scheme out.
    const std::string scheme = server.find("://") == std::string_view::npos ? "https://" : "";
    if (const auto url = Url::parse(scheme + std::string{server})) reserved_.add(url->host);
  }

  Task<Result<Verdict>> judge(Hearing* hearing, Context ctx) const override {
    if (hearing->spec->signer_name == certificates::kubelet_serving_signer) {
      return judge_serving(hearing, std::move(ctx));
    }
    return judge_client(hearing, std::move(ctx));
  }

 private:
  static Task<Result<Verdict>> judge_client(Hearing* hearing, Context ctx) {
    if (const Breach breach =
            certificates::kubelet_client_breach(*hearing->spec, hearing->request)) {
      co_return Verdict::ignore("this is no kubelet's client request: " + *breach);
    }
    hearing->kind = "kubelet_client";
    const bool for_itself = hearing->spec->username == hearing->request.subject.common_name;
    if (for_itself) {
      const auto may_renew = co_await review(hearing, "selfnodeclient", ctx);
      if (!may_renew) co_return may_renew.error();
      if (*may_renew) {
        co_return Verdict::approve(
            "Auto approving self kubelet client certificate after SubjectAccessReview.");
      }
    }
    const auto may_join = co_await review(hearing, "nodeclient", ctx);
    if (!may_join) co_return may_join.error();
    if (*may_join) co_return Verdict::approve(client_approval);
    co_return lacks_role(*hearing, for_itself ? "selfnodeclient" : "nodeclient");
  }

  Task<Result<Verdict>> judge_serving(Hearing* hearing, Context ctx) const {
    const bool from_node = hearing->spec->username.starts_with(certificates::node_prefix);
    if (settings_.serving.ranges.empty() || !settings_.serving.names) {
      co_return Verdict::ignore(
          "keelson judges serving requests only once serving_ip_ranges and serving_name_pattern "
          "are set");
    }
    if (!from_node && settings_.ignore_other_users)
      co_return Verdict::ignore(
          "the requester is not a node, and serving_ignore_other_users is on");
    hearing->kind = "kubelet_serving";
    const auto breach = co_await find_breach(hearing, ctx.client());
    if (!breach) co_return breach.error();
    const Breach& broken = *breach;
    if (!broken) {
      co_return Verdict::approve(
          "Auto approving kubelet serving certificate after checking its names and addresses.");
    }
    if (settings_.deny) co_return Verdict::deny(*broken);
    ctx.log().info("left pending", {{"why", *broken}});
    co_return Verdict::ignore(*broken);
  }

  Task<Result<Breach>> find_breach(const Hearing* hearing, Client client) const {
    const ServingRules& rules = settings_.serving;
    const pki::AltNames& names = hearing->request.names;
    if (auto breach = serving_breach(*hearing->spec, hearing->request, rules)) co_return breach;

    auto reserved = co_await with_published_addresses(reserved_, std::move(client));
    if (!reserved) co_return reserved.error();
    if (auto breach = reserved_breach(names, *reserved); breach || !rules.resolve_names) {
      co_return breach;
    }

    const auto servers = co_await resolve_all(reserved->names, settings_.dns_timeout);
    if (!servers) co_return servers.error();
    for (const Resolution& server : *servers) {
      if (auto breach = reserved_breach(names, {.addresses = server.addresses})) co_return breach;
    }
    const auto resolved =
        co_await resolve_all(pki::canonical_dns_names(names.dns), settings_.dns_timeout);
    if (!resolved) co_return resolved.error();
    co_return resolution_breach(names, *resolved, rules);
  }

  KubernetesSettings settings_;
  Reserved reserved_;
};

}  // namespace

std::shared_ptr<const Policy> kubernetes_policy(Manager& manager, KubernetesSettings settings,
                                                std::string_view server) {
  std::vector<std::string> signers{std::string{certificates::kubelet_client_signer}};
  if (!settings.serving.ranges.empty()) {
    signers.emplace_back(certificates::kubelet_serving_signer);
    // To learn the API server's addresses, which no node may claim.
    const rbac::Only its_own{.ns = "default", .names = {"kubernetes"}};
    manager.may({"v1", "Service"}, {rbac::get}, its_own);
    manager.may({"discovery.k8s.io/v1", "EndpointSlice"}, {rbac::get}, its_own);
  }
  certificates::declare_signers(manager, rbac::approve, signers);
  return std::make_shared<const KubernetesPolicy>(std::move(settings), server);
}

}  // namespace keelson::loops::node_approver
