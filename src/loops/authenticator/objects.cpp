#include "loops/authenticator/objects.hpp"

#include <keelson/owner.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

// The values here are KIT's to the byte, trailing slashes and order included: any difference in
// the pod template would restart the pods of a DaemonSet that is taken over.

namespace keelson::loops::authenticator {
namespace {

constexpr const char* config_folder = "/etc/aws-iam-authenticator/";
constexpr const char* state_folder = "/var/aws-iam-authenticator/state/";
constexpr const char* kubeconfig_folder = "/var/aws-iam-authenticator/kubeconfig/";

constexpr std::string_view config_text = R"(clusterID: {name}.kit.k8s.sh
server:
  mapRoles:
    - groups:
      - system:bootstrappers
      - system:nodes
      rolearn: arn:aws:iam::{account}:role/KitDPRole-{name}
      username: system:node:{{{{EC2PrivateDNSName}}}}
    - groups:
      - system:bootstrappers
      - system:nodes
      rolearn: arn:aws:iam::{account}:role/KitletNodeRole
      username: system:node:{{{{SessionNameRaw}}}}
  # List of Account IDs to whitelist for authentication
  mapAccounts:
    - {quote}{account}{quote}
)";

Labels pod_labels() { return {{"k8s-app", "aws-iam-authenticator"}}; }

std::string host_label(const ControlPlane& plane) { return plane.metadata.name + "-apiserver"; }

PodSpec pod_spec(const ControlPlane& plane, const Images& images) {
  const VolumeMount config{.name = "config", .mount_path = config_folder};
  const VolumeMount state{.name = "state", .mount_path = state_folder};
  const VolumeMount kubeconfig{.name = "kubeconfig", .mount_path = kubeconfig_folder};
  const SecurityContext security{.allow_privilege_escalation = true};
  const Container init{
      .name = "chown",
      .image = images.init,
      .command = {"sh", "-c",
                  "chown -R 10000:10000 /var/aws-iam-authenticator/state/ && "
                  "chown -R 10000:10000 /var/aws-iam-authenticator/kubeconfig && ls -lrt /var/"},
      .volume_mounts = {state, kubeconfig},
      .security_context = security};
  const Container server{
      .name = "aws-iam-authenticator",
      .image = images.server,
      .args = {"server", "--master=https://localhost/",
               fmt::format("--config={}config.yaml", config_folder),
               fmt::format("--state-dir={}", state_folder),
               fmt::format("--generate-kubeconfig={}kubeconfig.yaml", kubeconfig_folder)},
      .volume_mounts = {config, state, kubeconfig},
      .security_context = security};
  return {
      .init_containers = {init},
      .containers = {server},
      .volumes = {{.name = config.name,
                   .config_map = ConfigMapVolume{.name = plane.metadata.name + config_suffix}},
                  {.name = kubeconfig.name, .host_path = HostPathVolume{.path = kubeconfig_folder}},
                  {.name = state.name, .host_path = HostPathVolume{.path = state_folder}}},
      .node_selector = {{"kit.k8s.sh/app", host_label(plane)}},
      .tolerations = {{.operator_ = "Exists"}},
      .host_network = true};
}

template <class Child>
Result<void> check_control(const ControlPlane& plane, const Child* child) {
  if (child == nullptr) return {};
  ObjectMeta metadata = child->metadata;
  const auto adopted = adopt(metadata, plane);
  if (!adopted) return adopted.error().during(Child::kind).permanent();
  return {};
}

}  // namespace

bool is_account_id(std::string_view text) {
  return text.size() == 12 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

ConfigMap wanted_config(const ControlPlane& plane, std::string_view account) {
  ConfigMap config{.metadata = child_of(plane, plane.metadata.name + config_suffix)};
  // As a bare YAML number, an id would lose its leading zero.
  config.data["config.yaml"] =
      fmt::format(config_text, fmt::arg("name", plane.metadata.name), fmt::arg("account", account),
                  fmt::arg("quote", account.starts_with('0') ? "\"" : ""));
  return config;
}

DaemonSet wanted_daemon(const ControlPlane& plane, const Images& images) {
  DaemonSet daemon{.metadata = child_of(plane, plane.metadata.name + daemon_suffix)};
  daemon.metadata.labels = pod_labels();
  daemon.spec.selector.match_labels = pod_labels();
  daemon.spec.update_strategy.type = "RollingUpdate";
  daemon.spec.template_.metadata.labels = pod_labels();
  daemon.spec.template_.spec = pod_spec(plane, images);
  return daemon;
}

Result<void> check(const ControlPlane& plane, const ConfigMap* config, const DaemonSet* daemon) {
  if (!is_label_value(host_label(plane))) {
    return Error{Errc::invalid,
                 "metadata.name: it must have at most 53 characters, so that NAME-apiserver can "
                 "be a node's label"}
        .permanent();
  }
  if (auto free = check_control(plane, config); !free) return free;
  if (auto free = check_control(plane, daemon); !free) return free;
  if (daemon != nullptr && daemon->spec.selector != LabelSelector{.match_labels = pod_labels()}) {
    return Error{Errc::invalid,
                 fmt::format("DaemonSet {} has the selector {}, which cannot be changed: delete "
                             "it, and it will be made again",
                             daemon->metadata.name, daemon->spec.selector.text())}
        .permanent();
  }
  return {};
}

std::optional<PlaneStatus> status_after(const PlaneStatus& held, const Result<void>& outcome,
                                        WallTime now) {
  PlaneStatus status = held;
  for (const char* type : {"Active", "Ready"}) {
    PlaneCondition wanted{.type = type,
                          .status = outcome ? "True" : "False",
                          .message = outcome ? "" : outcome.error().text()};
    if (const auto found = std::ranges::find(held.conditions, type, &PlaneCondition::type);
        found != held.conditions.end()) {
      wanted.last_transition_time = found->last_transition_time;
      if (wanted == *found) continue;
    }
    wanted.last_transition_time = format_time(now);
    std::erase_if(status.conditions, [&](const PlaneCondition& old) { return old.type == type; });
    status.conditions.push_back(std::move(wanted));
  }
  if (status == held) return std::nullopt;
  std::ranges::sort(status.conditions, {}, &PlaneCondition::type);
  return status;
}

}  // namespace keelson::loops::authenticator
