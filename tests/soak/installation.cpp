#include "soak/installation.hpp"

#include <keelson/kinds/core.hpp>
#include <keelson/yaml.hpp>

#include <sstream>
#include "support/paths.hpp"

namespace keelson::test::soak {
namespace {

constexpr const char* home_namespace = "keelson";
constexpr const char* account_name = "keelson";

// A leader that cannot renew exits, and a new process would hide a leak. So the Lease outlasts
// every fault.
constexpr std::string_view configuration = R"(
[election]
namespace = "keelson"
name = "soak"
lease_duration = "10m"
renew_deadline = "9m"
shards = 4
shard_by = "namespace"

[loops.node-certificate-approver]
serving_ip_ranges = ["10.0.0.0/16"]
serving_name_pattern = 'tenant-[0-9]+'
serving_resolve_names = false

[loops.istiod-certificate-approver]
[loops.oidc-certificate-approver]

[loops.certificate-signer]
ca_cert = '{ca_cert}'
ca_key = '{ca_key}'

[loops.node-annotator]
metadata_host = "{google}"
compute_url = "http://{google}/compute/v1"
token_url = "http://{google}/exchange"
token_body = '{token_body}'

[loops.service-account-verifier]
metadata_host = "{google}"
hms_url = "http://{google}/authorize"

[loops.node-syncer]
metadata_host = "{google}"
hms_url = "http://{google}/sync"
min_interval = "1s"

[loops.resource-override]
[loops.cluster-resource-override]
[loops.kubedns-defaults]

[loops.authenticator]
account_id = "123456789012"
)";

std::uint16_t port_of(const ClusterConfig& cluster) {
  return static_cast<std::uint16_t>(
      std::stoul(cluster.server.substr(cluster.server.rfind(':') + 1)));
}

/// A token is bound to a Secret of this name, and deleting that revokes it.
Key anchor_of_token(std::size_t number) {
  return {home_namespace, fmt::format("token-{}", number)};
}

ClusterConfig with_token(const ClusterConfig& cluster, Material token) {
  return {.server = cluster.server,
          .certificate_authority = cluster.certificate_authority,
          .token = std::move(token)};
}

}  // namespace

Installation::Installation(const Surroundings& world)
    : world_(&world),
      relay_(port_of(world.admin.cluster.config())),
      config_(dir_.write(
          "config.toml",
          fmt::format(configuration, fmt::arg("ca_cert", world.authority.certificate_file.string()),
                      fmt::arg("ca_key", world.authority.key_file.string()),
                      fmt::arg("google", world.cloud.google.host()),
                      fmt::arg("token_body", MockGoogle::token_body)))) {
  world.admin.apply(Namespace{.metadata = {.name = home_namespace}});
  world.admin.cluster.apply(print_manifests({"--only", "crds"}));
  const std::string manifests = print_manifests({"-n", home_namespace, "--image", "keelson:soak"});
  world.admin.cluster.apply(manifests);
  for (YamlDocument& document : must(parse_yaml_documents(manifests))) {
    Object object{std::move(document.value)};
    if (object.kind().name.ends_with("RoleBinding")) bindings_.push_back(std::move(object));
  }
  issue_token();
}

std::string Installation::print_manifests(std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {keelson_program(), "manifests", "--config", config_});
  const testkit::Exit exit = testkit::run_command({.args = std::move(flags)});
  if (exit.code != 0) throw std::runtime_error{"keelson manifests: " + exit.err};
  return exit.out;
}

void Installation::start() {
  const testkit::ControlPlane& cluster = world_->admin.cluster;
  ClusterConfig way_in = with_token(cluster.config(), {.file = dir_ / "token"});
  way_in.server = "https://" + relay_.address();
  process_.emplace(testkit::Command{.args = {keelson_program(), "run", "--config", config_,
                                             "--kubeconfig", cluster.kubeconfig_for(way_in),
                                             "--set", "http.listen=" + http_.address()}});
}

void Installation::revoke_rights() const {
  for (const Object& binding : bindings_) world_->admin.remove(binding.kind(), binding.key());
}

void Installation::restore_rights() const {
  for (const Object& binding : bindings_) world_->admin.apply(binding);
}

void Installation::issue_token() {
  const Admin& admin = world_->admin;
  const Key anchor = anchor_of_token(++tokens_issued_);
  admin.apply(Secret{.metadata = {.name = anchor.name, .ns = anchor.ns}});
  const Json request = json(fmt::format(
      R"({{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest",
           "spec": {{"boundObjectRef": {{"apiVersion": "v1", "kind": "Secret", "name": "{}"}}}}}})",
      anchor.name));
  const Object reply = must(admin.insist([&] {
    return admin.client.post(kind_of<ServiceAccount>(), {home_namespace, account_name}, request,
                             {.subresource = "token"});
  }));
  token_ = string_at(reply.json, "/status/token");
  dir_.write("token", token_);
}

std::string Installation::rotate_token() {
  std::string old = token_;
  issue_token();
  world_->admin.remove(kind_of<Secret>(), anchor_of_token(tokens_issued_ - 1));
  return old;
}

bool Installation::is_accepted(const std::string& token) const {
  const Admin& admin = world_->admin;
  const Client holder = must(
      Client::create(admin.runner.executor(), with_token(admin.cluster.config(), {.data = token})));
  return admin.insist([&] { return holder.request({.target = "/api"}); }, Errc::unauthorized)
      .has_value();
}

std::map<std::string, std::size_t> Installation::responses() const {
  const testkit::Runner& runner = world_->admin.runner;
  const auto server =
      must(Transport::create(runner.executor(), {.server = "http://" + http_.address()}));
  std::istringstream metrics{must(runner.run(server->send({.target = "/metrics"}))).body};
  constexpr std::string_view series = R"(rest_client_requests_total{code=")";
  std::map<std::string, std::size_t> counts;
  for (std::string line; std::getline(metrics, line);) {
    if (!line.starts_with(series)) continue;
    line.erase(0, series.size());
    counts[line.substr(0, line.find('"'))] +=
        static_cast<std::size_t>(std::stod(line.substr(line.rfind(' '))));
  }
  return counts;
}

}  // namespace keelson::test::soak
