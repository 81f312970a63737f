#pragma once
#include <keelson/quantity.hpp>
#include <keelson/selector.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

/// \file
/// What Pods and the workloads that make them have in common. kinds/core.hpp includes it.

namespace keelson {

/// A port's number or name; a count or a percentage.
using IntOrString = std::variant<std::int32_t, std::string>;
template <>
struct Codec<IntOrString> {
  static Json encode(const IntOrString& value);
  static Result<void> decode(const Json& json, IntOrString& out);
};

/// Amounts by resource name, such as "cpu" and "memory".
using ResourceList = std::map<std::string, Quantity, std::less<>>;

struct ResourceRequirements {
  ResourceList requests;
  ResourceList limits;
  bool operator==(const ResourceRequirements&) const = default;
};
BOOST_DESCRIBE_STRUCT(ResourceRequirements, (), (requests, limits))

struct LocalObjectReference {
  std::string name;
  bool operator==(const LocalObjectReference&) const = default;
};
BOOST_DESCRIBE_STRUCT(LocalObjectReference, (), (name))

/// One key of a ConfigMap or Secret.
struct KeySelector {
  std::string name;
  std::string key;
  std::optional<bool> optional;
  bool operator==(const KeySelector&) const = default;
};
BOOST_DESCRIBE_STRUCT(KeySelector, (), (name, key, optional))

struct ObjectFieldSelector {
  std::string field_path;
  bool operator==(const ObjectFieldSelector&) const = default;
};
BOOST_DESCRIBE_STRUCT(ObjectFieldSelector, (), (field_path))

struct EnvVarSource {
  std::optional<ObjectFieldSelector> field_ref;
  std::optional<KeySelector> config_map_key_ref;
  std::optional<KeySelector> secret_key_ref;
  bool operator==(const EnvVarSource&) const = default;
};
BOOST_DESCRIBE_STRUCT(EnvVarSource, (), (field_ref, config_map_key_ref, secret_key_ref))

struct EnvVar {
  std::string name;
  std::string value;
  std::optional<EnvVarSource> value_from;
  bool operator==(const EnvVar&) const = default;
};
BOOST_DESCRIBE_STRUCT(EnvVar, (), (name, value, value_from))

struct ContainerPort {
  std::string name;
  std::int32_t container_port = 0;
  std::int32_t host_port = 0;
  std::string protocol;
  bool operator==(const ContainerPort&) const = default;
};
BOOST_DESCRIBE_STRUCT(ContainerPort, (), (name, container_port, host_port, protocol))

struct VolumeMount {
  std::string name;
  std::string mount_path;
  std::string sub_path;
  bool read_only = false;
  bool operator==(const VolumeMount&) const = default;
};
BOOST_DESCRIBE_STRUCT(VolumeMount, (), (name, mount_path, sub_path, read_only))

struct Capabilities {
  std::vector<std::string> add;
  std::vector<std::string> drop;
  bool operator==(const Capabilities&) const = default;
};
BOOST_DESCRIBE_STRUCT(Capabilities, (), (add, drop))

struct SecurityContext {
  std::optional<bool> privileged;
  std::optional<bool> allow_privilege_escalation;
  std::optional<bool> read_only_root_filesystem;
  std::optional<bool> run_as_non_root;
  std::optional<std::int64_t> run_as_user;
  std::optional<std::int64_t> run_as_group;
  Capabilities capabilities;
  bool operator==(const SecurityContext&) const = default;
};
BOOST_DESCRIBE_STRUCT(SecurityContext, (),
                      (privileged, allow_privilege_escalation, read_only_root_filesystem,
                       run_as_non_root, run_as_user, run_as_group, capabilities))

struct HttpGetAction {
  std::string path;
  IntOrString port;
  std::string scheme;
  bool operator==(const HttpGetAction&) const = default;
};
BOOST_DESCRIBE_STRUCT(HttpGetAction, (), (path, port, scheme))

struct TcpSocketAction {
  IntOrString port;
  bool operator==(const TcpSocketAction&) const = default;
};
BOOST_DESCRIBE_STRUCT(TcpSocketAction, (), (port))

struct ExecAction {
  std::vector<std::string> command;
  bool operator==(const ExecAction&) const = default;
};
BOOST_DESCRIBE_STRUCT(ExecAction, (), (command))

struct Probe {
  std::optional<HttpGetAction> http_get;
  std::optional<TcpSocketAction> tcp_socket;
  std::optional<ExecAction> exec;
  std::int32_t initial_delay_seconds = 0;
  std::int32_t period_seconds = 0;
  std::int32_t timeout_seconds = 0;
  std::int32_t success_threshold = 0;
  std::int32_t failure_threshold = 0;
  bool operator==(const Probe&) const = default;
};
BOOST_DESCRIBE_STRUCT(Probe, (),
                      (http_get, tcp_socket, exec, initial_delay_seconds, period_seconds,
                       timeout_seconds, success_threshold, failure_threshold))

struct Container {
  std::string name;
  std::string image;
  std::string image_pull_policy;
  std::vector<std::string> command;
  std::vector<std::string> args;
  std::vector<EnvVar> env;
  std::vector<ContainerPort> ports;
  ResourceRequirements resources;
  std::vector<VolumeMount> volume_mounts;
  std::optional<Probe> liveness_probe;
  std::optional<Probe> readiness_probe;
  std::optional<Probe> startup_probe;
  SecurityContext security_context;
  bool operator==(const Container&) const = default;
};
BOOST_DESCRIBE_STRUCT(Container, (),
                      (name, image, image_pull_policy, command, args, env, ports, resources,
                       volume_mounts, liveness_probe, readiness_probe, startup_probe,
                       security_context))

struct ConfigMapVolume {
  std::string name;
  std::optional<std::int32_t> default_mode;
  std::optional<bool> optional;
  bool operator==(const ConfigMapVolume&) const = default;
};
BOOST_DESCRIBE_STRUCT(ConfigMapVolume, (), (name, default_mode, optional))

struct SecretVolume {
  std::string secret_name;
  std::optional<std::int32_t> default_mode;
  std::optional<bool> optional;
  bool operator==(const SecretVolume&) const = default;
};
BOOST_DESCRIBE_STRUCT(SecretVolume, (), (secret_name, default_mode, optional))

struct HostPathVolume {
  std::string path;
  std::string type;
  bool operator==(const HostPathVolume&) const = default;
};
BOOST_DESCRIBE_STRUCT(HostPathVolume, (), (path, type))

struct EmptyDirVolume {
  std::string medium;
  std::optional<Quantity> size_limit;
  bool operator==(const EmptyDirVolume&) const = default;
};
BOOST_DESCRIBE_STRUCT(EmptyDirVolume, (), (medium, size_limit))

struct ClaimVolume {
  std::string claim_name;
  bool read_only = false;
  bool operator==(const ClaimVolume&) const = default;
};
BOOST_DESCRIBE_STRUCT(ClaimVolume, (), (claim_name, read_only))

struct Volume {
  std::string name;
  std::optional<ConfigMapVolume> config_map;
  std::optional<SecretVolume> secret;
  std::optional<HostPathVolume> host_path;
  std::optional<EmptyDirVolume> empty_dir;
  std::optional<ClaimVolume> persistent_volume_claim;
  bool operator==(const Volume&) const = default;
};
BOOST_DESCRIBE_STRUCT(Volume, (),
                      (name, config_map, secret, host_path, empty_dir, persistent_volume_claim))

struct Toleration {
  std::string key;
  std::string operator_;
  std::string value;
  std::string effect;
  std::optional<std::int64_t> toleration_seconds;
  bool operator==(const Toleration&) const = default;
};
BOOST_DESCRIBE_STRUCT(Toleration, (), (key, operator_, value, effect, toleration_seconds))

struct PodSecurityContext {
  std::optional<bool> run_as_non_root;
  std::optional<std::int64_t> run_as_user;
  std::optional<std::int64_t> run_as_group;
  std::optional<std::int64_t> fs_group;
  bool operator==(const PodSecurityContext&) const = default;
};
BOOST_DESCRIBE_STRUCT(PodSecurityContext, (),
                      (run_as_non_root, run_as_user, run_as_group, fs_group))

struct PodSpec {
  std::vector<Container> init_containers;
  std::vector<Container> containers;
  std::vector<Volume> volumes;
  std::string node_name;
  Labels node_selector;
  std::vector<Toleration> tolerations;
  std::string service_account_name;
  std::optional<bool> automount_service_account_token;
  std::vector<LocalObjectReference> image_pull_secrets;
  PodSecurityContext security_context;
  bool host_network = false;
  std::string restart_policy;
  std::string priority_class_name;
  std::optional<std::int64_t> termination_grace_period_seconds;
  bool operator==(const PodSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(PodSpec, (),
                      (init_containers, containers, volumes, node_name, node_selector, tolerations,
                       service_account_name, automount_service_account_token, image_pull_secrets,
                       security_context, host_network, restart_policy, priority_class_name,
                       termination_grace_period_seconds))
extern template struct Codec<PodSpec>;

struct PodTemplateSpec {
  ObjectMeta metadata;
  PodSpec spec;
  bool operator==(const PodTemplateSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(PodTemplateSpec, (), (metadata, spec))

}  // namespace keelson
