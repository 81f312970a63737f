#pragma once
#include <keelson/codec.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// \file
/// Compute Engine's objects and the names that lead to them. None of it does I/O.

namespace keelson::cloud {

/// Records on a Node which VM it was made for.
inline constexpr std::string_view instance_id_annotation = "container.googleapis.com/instance_id";

/// All 64 bits count, so Compute writes it as a string.
struct InstanceId {
  std::uint64_t value = 0;
  [[nodiscard]] std::string text() const { return std::to_string(value); }
  bool operator==(const InstanceId&) const = default;
};

/// Where a VM is.
struct InstanceRef {
  std::string project;
  std::string zone;
  std::string name;

  /// From a Node's "gce://PROJECT/ZONE/INSTANCE". Empty for anything else.
  [[nodiscard]] static std::optional<InstanceRef> from_provider_id(std::string_view provider_id);
  bool operator==(const InstanceRef&) const = default;
};

struct AccessConfig {
  std::string nat_ip;
  std::string external_ipv6;
  static constexpr JsonNames<1> json_names{{{"nat_ip", "natIP"}}};
};
BOOST_DESCRIBE_STRUCT(AccessConfig, (), (nat_ip, external_ipv6))

struct AliasRange {
  std::string ip_cidr_range;
};
BOOST_DESCRIBE_STRUCT(AliasRange, (), (ip_cidr_range))

struct NetworkInterface {
  std::string network_ip;
  std::string ipv6_address;
  std::vector<AccessConfig> access_configs;
  std::vector<AccessConfig> ipv6_access_configs;
  std::vector<AliasRange> alias_ip_ranges;
  static constexpr JsonNames<1> json_names{{{"network_ip", "networkIP"}}};
};
BOOST_DESCRIBE_STRUCT(NetworkInterface, (),
                      (network_ip, ipv6_address, access_configs, ipv6_access_configs,
                       alias_ip_ranges))

struct MetadataItem {
  std::string key;
  std::optional<std::string> value;
};
BOOST_DESCRIBE_STRUCT(MetadataItem, (), (key, value))

struct InstanceMetadata {
  std::vector<MetadataItem> items;
};
BOOST_DESCRIBE_STRUCT(InstanceMetadata, (), (items))

struct Instance {
  std::optional<InstanceId> id;
  std::string name;
  InstanceMetadata metadata;
  std::vector<NetworkInterface> network_interfaces;

  /// The value of the last metadata item with this key.
  [[nodiscard]] std::optional<std::string> item(std::string_view key) const;
};
BOOST_DESCRIBE_STRUCT(Instance, (), (id, name, metadata, network_interfaces))

/// A managed instance group.
struct Group {
  bool regional = false;
  std::string location;
  std::string name;

  /// From ".../zones/Z/instanceGroupManagers/G", or the same with "regions". Errors: `malformed`.
  [[nodiscard]] static Result<Group> from_url(std::string_view url);
  bool operator==(const Group&) const = default;
};

/// Whether `zone` is `location` itself, or is in the region of that name.
[[nodiscard]] bool lies_in(std::string_view zone, std::string_view location);

/// The region of a cluster's location, which is a region or a zone. Errors: `bad_input`.
[[nodiscard]] Result<std::string> region_of(std::string_view location);

}  // namespace keelson::cloud

template <>
struct keelson::Codec<keelson::cloud::InstanceId> {
  static Json encode(const cloud::InstanceId& id);
  static Result<void> decode(const Json& json, cloud::InstanceId& out);
};
