#pragma once
#include <keelson/cluster_config.hpp>

#include <string>

namespace keelson::testkit {

/// A kubeconfig with the server, namespace, CA, client certificate and token of `config`.
[[nodiscard]] std::string kubeconfig_text(const ClusterConfig& config);

}  // namespace keelson::testkit
