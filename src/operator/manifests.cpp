#include "operator/manifests.hpp"

#include "operator/assembly.hpp"
#include "operator/webhooks/registration.hpp"
#include "operator/workload.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

namespace keelson::program {
namespace {

constexpr const char* certificate_folder = "/etc/webhook";

Workload workload_of(const Operator& program, const Settings& settings) {
  const Names names{program.name, settings.ns};
  Workload workload{
      .metadata = {.name = names.name, .ns = names.ns, .labels = names.labels()},
      .account = names.name,
      .replicas = settings.replicas,
      .elects = true,
      .grace_period = program.options.grace_period,
      .container = {.name = "manager",
                    .image = settings.image.empty() ? default_image(program) : settings.image,
                    .args = {"--leader-elect",
                             fmt::format("--health-probe-bind-address=:{}", probe_port),
                             "--metrics-bind-address=" + settings.metrics_address},
                    .ports = {{.name = "http", .container_port = probe_port},
                              {.name = "metrics", .container_port = metrics_port}}},
      .scheduling = settings.scheduling};
  Container& container = workload.container;
  // The kubelet would expand "$(NAME)".
  for (const std::string& argument : settings.pod_arguments)
    container.args.push_back(boost::algorithm::replace_all_copy(argument, "$", "$$"));
  if (!has_webhooks(program)) return workload;

  container.ports.push_back({.name = "webhook", .container_port = webhook_port});
  if (settings.cert_manager) {
    container.args.push_back(fmt::format("--webhook-cert-path={}", certificate_folder));
    container.volume_mounts = {
        {.name = "certificate", .mount_path = certificate_folder, .read_only = true}};
    workload.volumes = {
        {.name = "certificate",
         .secret = SecretVolume{.secret_name = names.webhook(), .default_mode = 0440}}};
  }
  return workload;
}

}  // namespace

Result<std::vector<Json>> manifests_for(const Operator& program, const Settings& settings) {
  const Names names{program.name, settings.ns};
  const auto manager = assemble(program, settings, ClusterConfig{.default_namespace = names.ns});
  if (!manager) return manager.error();

  std::vector<Json> objects;
  const auto add = [&](std::vector<Json> more) {
    std::ranges::move(more, std::back_inserter(objects));
  };
  if (settings.part != Part::rbac) {
    for (const AnyCrd& crd : program.definitions)
      objects.push_back(definition_with_conversion(crd, names, settings));
  }
  if (settings.part != Part::crds) {
    add(rbac::objects_for(manager->rights().value(), {names.ns, names.name},
                          {.name = names.cluster_wide(), .labels = names.labels()}));
  }
  if (settings.part != Part::all) return objects;
  // A Pod would compete with the program that the webhooks' URL leads to.
  if (settings.webhook_url.empty()) add(workload_objects(workload_of(program, settings)));
  if (has_webhooks(program)) add(webhook_objects(program, settings, *manager));
  return objects;
}

}  // namespace keelson::program
