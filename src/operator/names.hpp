#pragma once
#include <keelson/operator.hpp>

namespace keelson::program {

/// What an installed operator's objects are called. The cluster stores these, so they never change.
struct Names {
  std::string name;  ///< Of its Deployment, ServiceAccount and Lease.
  std::string ns;

  /// For its roles and webhook configurations. No other installation has the same.
  [[nodiscard]] std::string cluster_wide() const { return name + '.' + ns; }
  /// Of the webhooks' Service, and of their certificate's Secret.
  [[nodiscard]] std::string webhook() const { return name + "-webhook"; }
  [[nodiscard]] std::string webhook_host() const { return webhook() + '.' + ns + ".svc"; }
  [[nodiscard]] Labels labels() const { return {{"app.kubernetes.io/name", name}}; }
};

[[nodiscard]] inline std::string definition_name(const AnyCrd& crd) {
  const Resource stored = crd.resources().front();
  return stored.plural + '.' + stored.kind.group;
}

[[nodiscard]] inline std::string conversion_path(const AnyCrd& crd) {
  return "/convert/" + definition_name(crd);
}

}  // namespace keelson::program
