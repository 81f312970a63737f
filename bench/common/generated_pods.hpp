#pragma once
#include <keelson/json.hpp>

#include <string_view>

namespace keelson::bench {

/// pod.json.in: a running Pod as kube-apiserver 1.34 serves it, with `${name}` for what varies.
[[nodiscard]] std::string_view pod_template();

/// That Pod with a workload's own names, images, resources and environment, for a `PodMold`. If it
/// is `distinct`, it has its own labels, annotations, arguments and init containers too.
[[nodiscard]] Json generated_sample(std::size_t workload, bool distinct);

}  // namespace keelson::bench
