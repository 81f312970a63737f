#include "loops/node_certificate_approver/gce_policy.hpp"
#include "loops/certificates/loop.hpp"
#include "loops/node_certificate_approver/stale_node.hpp"

namespace keelson::loops::node_approver {
namespace {

using certificates::GceFlow;

std::string_view approval_message(GceFlow flow) {
  if (flow == GceFlow::attested_client) {
    return "Auto approving kubelet client certificate with TPM attestation after "
           "SubjectAccessReview.";
  }
  return flow == GceFlow::serving
             ? "Auto approving kubelet server certificate after SubjectAccessReview."
             : client_approval;
}

class GcePolicy final : public Policy {
 public:
  GcePolicy(GceSettings settings, std::shared_ptr<cloud::GkeCluster> cluster, Metrics metrics)
      : settings_(settings),
        cluster_(std::move(cluster)),
        stale_nodes_(cluster_, settings.clear_stale_pods, std::move(metrics)) {}

  [[nodiscard]] cloud::MetricNames metric_names() const override {
    return cloud::MetricNames::original;
  }

  Task<Result<Verdict>> judge(Hearing* hearing, Context ctx) const override {
    const GceFlow flow = certificates::gce_flow_of(*hearing->spec, hearing->request);
    if (flow == GceFlow::none) {
      co_return Verdict::ignore(
          "this is neither an attested client request from kubelet-bootstrap nor a node's own "
          "serving request");
    }
    if (flow == GceFlow::legacy_client && !settings_.allow_legacy_kubelet)
      co_return Verdict::ignore(
          "the requester is the shared user kubelet, and allow_legacy_kubelet is off");
    hearing->kind = metric_kind(flow);

    Result<Breach> breach = Breach{};
    if (flow == GceFlow::serving) breach = co_await check_serving(&hearing->request);
    if (flow == GceFlow::attested_client) breach = co_await check_attested(&hearing->request, ctx);
    if (!breach) co_return breach.error();
    if (const Breach& broken = *breach) co_return Verdict::deny(*broken);

    const std::string role = flow == GceFlow::serving ? "selfnodeclient" : "nodeclient";
    const auto allowed = co_await review(hearing, role, ctx);
    if (!allowed) co_return allowed.error();
    if (!*allowed) co_return lacks_role(*hearing, role);

    if (flow != GceFlow::serving) {
      hearing->stage = Stage::clearing_node;
      const auto cleared =
          co_await stale_nodes_.make_way(certificates::node_of(hearing->request), ctx);
      if (!cleared) co_return cleared.error();
    }
    co_return Verdict::approve(approval_message(flow));
  }

 private:
  Task<Result<Breach>> check_serving(const pki::Request* request) const {
    if (request->names.addresses.empty()) co_return Breach{"an IP alternative name is required"};
    const std::string node = certificates::node_of(*request);
    const auto search = co_await cluster_->find_instance(node);
    if (!search) co_return search.error();
    const std::optional<cloud::FoundInstance>& vm = *search;
    if (!vm) co_return Breach{"none of the cluster's zones has a VM named " + node};
    co_return instance_names_breach(
        request->names, {.project = cluster_->project(), .zone = vm->zone, .name = node},
        vm->instance);
  }

  Task<Result<Breach>> check_attested(const pki::Request* request, Context ctx) const {
    const auto claim = read_claim(*request, cluster_->project());
    if (!claim) co_return Breach{claim.error().text()};
    const cloud::InstanceRef where{
        .project = cluster_->project(), .zone = claim->zone, .name = claim->name};

    const auto key = co_await cluster_->compute().attestation_key(where);
    if (key.is(Errc::not_found)) co_return Breach{"Compute has no attestation key for the VM"};
    if (!key) co_return key.error();
    auto forged = co_await ctx.offload([&]() -> Breach {
      const auto checked = check_attestation(*request, *key);
      return checked ? Breach{} : checked.error().text();
    });
    if (!forged || forged->has_value()) co_return forged;

    auto vm = co_await cluster_->compute().instance(where);
    if (vm.is(Errc::not_found)) co_return Breach{"the VM does not exist"};
    if (!vm) co_return vm.error();
    if (!vm->id) co_return Error{Errc::malformed, "Compute gave the VM no id"};
    if (vm->name != claim->name || vm->id != cloud::InstanceId{claim->id}) {
      co_return Breach{"the VM's name or id is not the one that was claimed"};
    }
    if (!settings_.validate_membership) co_return Breach{};
    const auto member = co_await cluster_->has_member(
        {.zone = where.zone, .instance = std::move(*vm)}, settings_.list_referrers);
    if (!member) co_return member.error();
    co_return *member ? Breach{} : "the VM is in none of the cluster's instance groups";
  }

  GceSettings settings_;
  std::shared_ptr<cloud::GkeCluster> cluster_;
  StaleNodes stale_nodes_;
};

/// An outage is no reason to stop: the first request that needs the answer asks again.
Task<Result<void>> locate_early(std::shared_ptr<cloud::GkeCluster> cluster, Context ctx) {
  auto located = co_await cluster->locate();
  if (located.is(Errc::bad_input)) co_return located;
  if (!located && !located.is(Errc::cancelled)) {
    ctx.log().warning("could not locate the cluster yet", {{"error", located.error().text()}});
  }
  co_return Result<void>{};
}

}  // namespace

std::shared_ptr<const Policy> gce_policy(Manager& manager, GceSettings settings,
                                         std::shared_ptr<cloud::GkeCluster> cluster) {
  certificates::declare_signers(manager, rbac::approve,
                                {std::string{certificates::kubelet_client_signer},
                                 std::string{certificates::kubelet_serving_signer}});
  // To clear away what an earlier VM of the same name left behind, in whatever namespace.
  manager.may({"v1", "Node"}, {rbac::get, rbac::remove});
  if (settings.clear_stale_pods) {
    manager.may({"", "pods", {rbac::list, rbac::remove}});
    manager.may({"", "pods/status", {rbac::patch}});
  }
  manager.add_task("locate-cluster", Phase::always,
                   [cluster](Context ctx) { return locate_early(cluster, std::move(ctx)); });
  return std::make_shared<const GcePolicy>(settings, std::move(cluster), manager.options().metrics);
}

}  // namespace keelson::loops::node_approver
