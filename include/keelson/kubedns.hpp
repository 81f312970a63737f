#pragma once
#include <keelson/object.hpp>

namespace keelson {

/// The `spec.kubeDNS` of a kOps Cluster (kops.k8s.io/v1alpha2 or v1alpha3) with kOps's defaults
/// filled in. What the user set is kept as written, and feeding the result back changes nothing.
/// Do not store it in the spec, where the defaults would pass for the user's choices.
///
/// Errors: `bad_input`, naming the field.
[[nodiscard]] Result<Json> complete_kube_dns(const Object& cluster);

}  // namespace keelson
