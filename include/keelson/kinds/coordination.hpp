#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace keelson {

struct LeaseSpec {
  std::string holder_identity;
  std::optional<std::int32_t> lease_duration_seconds;
  std::optional<MicroTime> acquire_time;
  std::optional<MicroTime> renew_time;
  std::optional<std::int32_t> lease_transitions;
  bool operator==(const LeaseSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(LeaseSpec, (),
                      (holder_identity, lease_duration_seconds, acquire_time, renew_time,
                       lease_transitions))

struct Lease {
  static constexpr std::string_view api_version = "coordination.k8s.io/v1", kind = "Lease";
  ObjectMeta metadata;
  LeaseSpec spec;
  [[nodiscard]] Key key() const { return metadata.key(); }
};
BOOST_DESCRIBE_STRUCT(Lease, (), (metadata, spec))

}  // namespace keelson
