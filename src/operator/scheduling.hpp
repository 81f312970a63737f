#pragma once
#include <keelson/kinds/pod_spec.hpp>

namespace keelson::program {

/// Where a manager's Pods may run.
struct Scheduling {
  std::vector<Toleration> tolerations;
  Labels node_selector;
  std::string priority_class;
};

/// The same as it is typed, for the flags that these three describe.
struct SchedulingFlags {
  static constexpr const char* tolerations_help =
      "Taints that the Pods tolerate, as KEY[=VALUE][:EFFECT]; :EFFECT is any with that effect";
  static constexpr const char* node_selector_help =
      "Labels that their nodes must have, as KEY=VALUE";
  static constexpr const char* priority_class_help = "Such as system-cluster-critical";

  std::vector<std::string> tolerations;
  std::vector<std::string> node_selector;
  std::string priority_class;
};

/// Errors: `bad_input`, naming the flag.
[[nodiscard]] Result<Scheduling> parse_scheduling(const SchedulingFlags& flags);

}  // namespace keelson::program
