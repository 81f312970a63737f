#pragma once
#include <keelson/operator.hpp>
#include "operator/scheduling.hpp"

namespace keelson::program {

inline constexpr std::uint16_t probe_port = 8081;
inline constexpr std::uint16_t metrics_port = 8080;
inline constexpr std::uint16_t webhook_port = 9443;

enum class Command : std::uint8_t { run, manifests };
enum class Part : std::uint8_t { all, crds, rbac };

/// What an operator's command line came to. An empty address is off.
struct Settings {
  Command command = Command::run;
  bool help = false;
  std::string ns;  ///< Its own. Empty until it is worked out, if no flag gave it.
  std::vector<std::string> watched;
  std::optional<Logger> log;
  bool dry_run = false;

  ClusterChoice cluster;
  bool leader_elect = false;
  std::string metrics_address;
  bool metrics_secure = false;
  std::filesystem::path metrics_certificate_folder;  ///< Empty: it signs one itself.
  std::string probe_address;
  std::string webhook_address;
  std::filesystem::path certificate_folder;  ///< Empty: it issues its own.
  Duration certificate_lifetime{};

  std::string image;
  std::int32_t replicas = 0;
  Scheduling scheduling;
  bool cert_manager = false;
  std::string webhook_url;  ///< Empty: through its Service.
  Part part = Part::all;
  std::vector<std::string> pod_arguments;  ///< The flags that the Pods are to get too.
};

/// Also gives the program's own flags their values. Errors: `bad_input`.
[[nodiscard]] Result<Settings> read_settings(const Operator& program,
                                             std::vector<std::string> arguments);

[[nodiscard]] std::string usage_text(const Operator& program, Command command);

}  // namespace keelson::program
