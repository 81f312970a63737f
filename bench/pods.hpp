#pragma once
#include <cstddef>
#include <string>
#include <string_view>

namespace keelson::bench {

/// Each Pod's number, the last event that changed it, and the last that a reconcile answered.
inline constexpr std::string_view index_label = "bench/index";
inline constexpr std::string_view revision_label = "bench/revision";
inline constexpr std::string_view answered_label = "bench/answered";

/// pod.json.in: a running Pod as kube-apiserver 1.34 serves it, with `${name}` for what varies.
[[nodiscard]] std::string_view pod_template();

/// The JSON of one Pod, the same in every run. Pods of one workload share its names, images,
/// resources and environment; ids, addresses, nodes and times are each Pod's own.
[[nodiscard]] std::string pod_text(std::size_t index, std::size_t workloads);

}  // namespace keelson::bench
