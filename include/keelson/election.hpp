#pragma once
#include <keelson/time.hpp>

#include <string>

namespace keelson {

/// Leader election on a Lease, which a client-go process can share.
/// It needs `lease_duration` > `renew_deadline` > 1.2 × `retry_period`.
struct ElectionOptions {
  std::string ns;        ///< Empty: the cluster configuration's default namespace.
  std::string name;      ///< The Lease. Empty: the manager's name.
  std::string identity;  ///< Empty: the host name and a random suffix.
  /// How long others wait after the last renewal they saw.
  Duration lease_duration = std::chrono::seconds{15};
  /// No write starts later than this after the last successful renewal was sent.
  Duration renew_deadline = std::chrono::seconds{10};
  Duration retry_period = std::chrono::seconds{2};
};

}  // namespace keelson
