#include "app/loops/google_keys.hpp"
#include "app/run/loop.hpp"
#include "loops/certificates/loop.hpp"
#include "loops/node_certificate_approver/gce_policy.hpp"
#include "loops/node_certificate_approver/kubernetes_policy.hpp"

namespace keelson::app {
namespace {

namespace node_approver = loops::node_approver;

class NodeApproverLoop final : public Loop {
 public:
  static constexpr About about{.name = node_approver::loop_name,
                               .summary = "Approves kubelets' certificate requests"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return loops::certificates::default_options();
  }

  void declare(Keys& keys) override {
    keys.choice("policy", policy_,
                {{"kubernetes", PolicyName::kubernetes}, {"gce", PolicyName::gce}});

    node_approver::ServingRules& serving = kubernetes_.serving;
    keys.parsed_list("serving_ip_ranges", serving.ranges, node_approver::parse_serving_range);
    keys.parsed("serving_name_pattern", serving.names, node_approver::parse_name_pattern);
    keys.integer("serving_max_names", serving.max_names);
    keys.duration("serving_max_lifetime", serving.max_lifetime);
    keys.boolean("serving_match_node_name", serving.match_node_name);
    keys.boolean("serving_resolve_names", serving.resolve_names);
    keys.duration("serving_dns_timeout", kubernetes_.dns_timeout, std::chrono::milliseconds{1});
    keys.list("serving_reserved", kubernetes_.reserved);
    keys.boolean("serving_deny", kubernetes_.deny);
    keys.boolean("serving_ignore_other_users", kubernetes_.ignore_other_users);

    compute_.declare(keys);
    keys.text("project_id", cluster_.project);
    keys.text("cluster_name", cluster_.name);
    keys.text("cluster_location", cluster_.location);
    keys.list("zones", cluster_.zones);
    keys.parsed("container_url", cluster_.container, cloud::Endpoint::parse);
    keys.boolean("allow_legacy_kubelet", gce_.allow_legacy_kubelet);
    keys.boolean("validate_membership", gce_.validate_membership);
    keys.boolean("list_referrers", gce_.list_referrers);
    keys.boolean("clear_stale_pods", gce_.clear_stale_pods);
  }

  [[nodiscard]] Result<void> check(const Keys& keys) const override {
    if (policy_ == PolicyName::gce && cluster_.project.empty() && !keys.given("gce_config")) {
      return no_project(keys);
    }
    const bool has_ranges = !kubernetes_.serving.ranges.empty();
    if (has_ranges == keys.given("serving_name_pattern")) return {};
    return keys.invalid(has_ranges ? "serving_ip_ranges" : "serving_name_pattern",
                        "serving requests need both serving_ip_ranges and serving_name_pattern");
  }

  [[nodiscard]] Result<Controllers> install(const LoopSetup& setup) override {
    auto policy = make_policy(setup);
    if (!policy) return policy.error();
    return Controllers{node_approver::install(setup.manager, setup.options, std::move(*policy))};
  }

 private:
  enum class PolicyName : std::uint8_t { kubernetes, gce };

  static Error no_project(const Keys& keys) {
    return keys.invalid("project_id", "set this, or project-id in gce.conf");
  }

  [[nodiscard]] Result<Ref<node_approver::Policy>> make_policy(const LoopSetup& setup) const {
    if (policy_ == PolicyName::kubernetes) {
      return node_approver::kubernetes_policy(setup.manager, kubernetes_, setup.cluster.server);
    }
    const auto clients = compute_.open(setup);
    if (!clients) return clients.error();
    cloud::GkeSettings cluster = cluster_;
    if (cluster.project.empty()) cluster.project = clients->project;
    if (cluster.project.empty() && setup.will_run) return no_project(setup.keys);
    return node_approver::gce_policy(
        setup.manager, gce_,
        std::make_shared<cloud::GkeCluster>(std::move(cluster), clients->compute, clients->metadata,
                                            clients->tokens, clients->environment));
  }

  PolicyName policy_ = PolicyName::kubernetes;
  node_approver::KubernetesSettings kubernetes_;
  node_approver::GceSettings gce_;
  cloud::GkeSettings cluster_;
  ComputeKeys compute_;
};

const RegisterLoop<NodeApproverLoop> node_approver_loop;

}  // namespace
}  // namespace keelson::app
