#pragma once
#include <keelson/rbac.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include "app/config/configuration.hpp"
#include "operator/scheduling.hpp"

namespace keelson::app::deploy {

inline constexpr const char* account_name = "keelson";
/// Where a Pod finds its ConfigMap and its Secret.
inline constexpr const char* config_folder = "/etc/keelson/config";
inline constexpr const char* config_file = "config.toml";
inline constexpr const char* files_folder = "/etc/keelson/files";

/// What the user may say about an installation beside its configuration.
struct Wishes {
  std::string name;  ///< Empty: one made from its loops.
  std::string ns;    ///< Empty: `election.namespace`.
  std::string image;
  std::optional<std::int32_t> replicas;  ///< Unset: two, or one without an election.
  program::Scheduling scheduling;
};

/// Some loops, as they are to run in a cluster.
struct Installation {
  std::string name;
  std::string ns;
  std::string image;
  std::int32_t replicas = 0;
  bool elects = false;
  Duration grace_period{};
  std::uint16_t port = 0;  ///< Of the probes and metrics.
  std::optional<std::uint16_t> metrics_port;
  bool metrics_secure = false;
  program::Scheduling scheduling;
  std::string config;  ///< The Pods' own, as TOML.
  /// The keys that its Secret must have, and the user's file for each.
  std::map<std::string, std::filesystem::path> files;
  rbac::Rights rights;

  /// For what lies, or may lie, outside its namespace. No other installation has the same.
  [[nodiscard]] std::string full_name() const { return name + '.' + ns; }
  [[nodiscard]] std::string secret_name() const { return name + "-files"; }
  [[nodiscard]] Labels labels() const;
};

/// Reads no file and reaches no server.
///
/// Errors: `bad_input`, for a setting that cannot work in a Deployment.
[[nodiscard]] Result<Installation> plan_installation(const Configuration& configuration,
                                                     const Wishes& wishes);

}  // namespace keelson::app::deploy
