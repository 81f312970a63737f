#pragma once
#include <keelson/json.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace keelson::bench {

/// Somebody's real Pod template.
struct Workload {
  std::string name;
  std::string owner;  ///< The kind that owns its Pods. Empty if none does.
  Json metadata;
  Json spec;
  std::size_t pods = 0;  ///< How many of them were given, if Pods were.
};

/// From manifests of Pods or of what makes them, as `keelson status` reads those, or from `.jsonl`
/// files whose lines have a `name`, an `owner` and a `template`. Pods of one owner are one
/// workload. Errors: `bad_input`, also if there is none.
[[nodiscard]] Result<std::vector<Workload>> read_workloads(const std::filesystem::path& path);

/// One of its Pods, for a `PodMold`: defaulted, scheduled and running, as a server would have it.
[[nodiscard]] Json running_sample(const Workload& workload, std::size_t number);

}  // namespace keelson::bench
