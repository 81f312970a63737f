#pragma once
#include <keelson/object.hpp>
#include "cloud/instance.hpp"

#include <optional>
#include <string_view>

namespace keelson::loops::annotator {

inline constexpr std::string_view last_applied_annotation = "node.gke.io/last-applied-node-labels";

/// Reads "k=v,k=v". Empty if any pair is not a valid label.
[[nodiscard]] std::optional<Labels> parse_labels(std::string_view text);

/// A Node's metadata with its VM's id and "kube-labels". Labels that others set are left alone.
[[nodiscard]] ObjectMeta decide(ObjectMeta node, const cloud::Instance& vm);

}  // namespace keelson::loops::annotator
