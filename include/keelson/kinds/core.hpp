#pragma once
#include <keelson/condition.hpp>
#include <keelson/kinds/pod_spec.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// \file
/// Kinds of the core group, with their commonly used fields. Fields that are not named here
/// survive a write; to read one, describe a struct of your own or use `Object`. Later releases may
/// add members, so initialise these by name.

namespace keelson {

using BytesMap = std::map<std::string, Bytes, std::less<>>;

struct ContainerStatus {
  std::string name;
  std::string image;
  bool ready = false;
  std::int32_t restart_count = 0;
  bool operator==(const ContainerStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(ContainerStatus, (), (name, image, ready, restart_count))

struct PodStatus {
  std::string phase;  ///< "Pending", "Running", "Succeeded", "Failed" or "Unknown".
  std::string reason;
  std::string message;
  std::string host_ip;
  std::string pod_ip;
  std::optional<WallTime> start_time;
  Conditions conditions;
  std::vector<ContainerStatus> init_container_statuses;
  std::vector<ContainerStatus> container_statuses;
  static constexpr JsonNames<2> json_names{{{"host_ip", "hostIP"}, {"pod_ip", "podIP"}}};
  bool operator==(const PodStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(PodStatus, (),
                      (phase, reason, message, host_ip, pod_ip, start_time, conditions,
                       init_container_statuses, container_statuses))

struct Pod {
  static constexpr std::string_view api_version = "v1", kind = "Pod";
  ObjectMeta metadata;
  PodSpec spec;
  PodStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const Pod&) const = default;
};
BOOST_DESCRIBE_STRUCT(Pod, (), (metadata, spec, status))
extern template struct Codec<Pod>;

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
  bool operator==(const Taint&) const = default;
};
BOOST_DESCRIBE_STRUCT(Taint, (), (key, value, effect))

struct NodeSpec {
  std::string provider_id;
  std::string pod_cidr;
  std::vector<std::string> pod_cidrs;
  bool unschedulable = false;
  std::vector<Taint> taints;
  static constexpr JsonNames<3> json_names{
      {{"provider_id", "providerID"}, {"pod_cidr", "podCIDR"}, {"pod_cidrs", "podCIDRs"}}};
  bool operator==(const NodeSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(NodeSpec, (), (provider_id, pod_cidr, pod_cidrs, unschedulable, taints))

struct NodeAddress {
  std::string type;  ///< "InternalIP", "ExternalIP", "Hostname", "InternalDNS" or "ExternalDNS".
  std::string address;
  bool operator==(const NodeAddress&) const = default;
};
BOOST_DESCRIBE_STRUCT(NodeAddress, (), (type, address))

struct NodeSystemInfo {
  std::string boot_id;
  std::string machine_id;
  std::string kubelet_version;
  std::string kernel_version;
  std::string operating_system;
  std::string architecture;
  static constexpr JsonNames<2> json_names{{{"boot_id", "bootID"}, {"machine_id", "machineID"}}};
  bool operator==(const NodeSystemInfo&) const = default;
};
BOOST_DESCRIBE_STRUCT(NodeSystemInfo, (),
                      (boot_id, machine_id, kubelet_version, kernel_version, operating_system,
                       architecture))

struct NodeStatus {
  ResourceList capacity;
  ResourceList allocatable;
  Conditions conditions;
  std::vector<NodeAddress> addresses;
  NodeSystemInfo node_info;
  bool operator==(const NodeStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(NodeStatus, (), (capacity, allocatable, conditions, addresses, node_info))

struct Node {
  static constexpr std::string_view api_version = "v1", kind = "Node";
  ObjectMeta metadata;
  NodeSpec spec;
  NodeStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const Node&) const = default;
};
BOOST_DESCRIBE_STRUCT(Node, (), (metadata, spec, status))
extern template struct Codec<Node>;

struct ConfigMap {
  static constexpr std::string_view api_version = "v1", kind = "ConfigMap";
  ObjectMeta metadata;
  StringMap data;
  BytesMap binary_data;
  std::optional<bool> immutable;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const ConfigMap&) const = default;
};
BOOST_DESCRIBE_STRUCT(ConfigMap, (), (metadata, data, binary_data, immutable))
extern template struct Codec<ConfigMap>;

struct Secret {
  static constexpr std::string_view api_version = "v1", kind = "Secret";
  ObjectMeta metadata;
  std::string type;
  BytesMap data;
  StringMap string_data;  ///< Only ever written: the server moves it into `data`.
  std::optional<bool> immutable;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const Secret&) const = default;
};
BOOST_DESCRIBE_STRUCT(Secret, (), (metadata, type, data, string_data, immutable))
extern template struct Codec<Secret>;

struct ServiceAccount {
  static constexpr std::string_view api_version = "v1", kind = "ServiceAccount";
  ObjectMeta metadata;
  std::optional<bool> automount_service_account_token;
  std::vector<LocalObjectReference> image_pull_secrets;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const ServiceAccount&) const = default;
};
BOOST_DESCRIBE_STRUCT(ServiceAccount, (),
                      (metadata, automount_service_account_token, image_pull_secrets))
extern template struct Codec<ServiceAccount>;

struct NamespaceStatus {
  std::string phase;  ///< "Active" or "Terminating".
  Conditions conditions;
  bool operator==(const NamespaceStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(NamespaceStatus, (), (phase, conditions))

struct Namespace {
  static constexpr std::string_view api_version = "v1", kind = "Namespace";
  ObjectMeta metadata;
  NamespaceStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const Namespace&) const = default;
};
BOOST_DESCRIBE_STRUCT(Namespace, (), (metadata, status))
extern template struct Codec<Namespace>;

struct ServicePort {
  std::string name;
  std::string protocol;
  std::int32_t port = 0;
  std::optional<IntOrString> target_port;
  std::int32_t node_port = 0;
  bool operator==(const ServicePort&) const = default;
};
BOOST_DESCRIBE_STRUCT(ServicePort, (), (name, protocol, port, target_port, node_port))

struct ServiceSpec {
  std::string type;
  Labels selector;
  std::vector<ServicePort> ports;
  std::string cluster_ip;
  std::string external_name;
  static constexpr JsonNames<1> json_names{{{"cluster_ip", "clusterIP"}}};
  bool operator==(const ServiceSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(ServiceSpec, (), (type, selector, ports, cluster_ip, external_name))

struct LoadBalancerIngress {
  std::string ip;
  std::string hostname;
  bool operator==(const LoadBalancerIngress&) const = default;
};
BOOST_DESCRIBE_STRUCT(LoadBalancerIngress, (), (ip, hostname))

struct LoadBalancerStatus {
  std::vector<LoadBalancerIngress> ingress;
  bool operator==(const LoadBalancerStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(LoadBalancerStatus, (), (ingress))

struct ServiceStatus {
  LoadBalancerStatus load_balancer;
  Conditions conditions;
  bool operator==(const ServiceStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(ServiceStatus, (), (load_balancer, conditions))

struct Service {
  static constexpr std::string_view api_version = "v1", kind = "Service";
  ObjectMeta metadata;
  ServiceSpec spec;
  ServiceStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const Service&) const = default;
};
BOOST_DESCRIBE_STRUCT(Service, (), (metadata, spec, status))
extern template struct Codec<Service>;

}  // namespace keelson
