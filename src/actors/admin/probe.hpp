#pragma once
#include <keelson/http_server.hpp>
#include <keelson/manager.hpp>

#include <string>
#include <vector>

namespace keelson::detail {

/// A request for /healthz or /readyz.
struct Probe {
  std::string endpoint;  ///< "healthz" or "readyz".
  std::string only;      ///< If set, the one check that is asked about.
  std::vector<std::string> excluded;
  bool verbose = false;
  bool show_reasons = false;  ///< Reasons may quote the cluster, so not every peer gets them.
};

/// 200 "ok", or 500 with a line for each check, as the Kubernetes components answer.
[[nodiscard]] ServerResponse answer_probe(const Probe& probe,
                                          const std::vector<HealthCheck>& checks);

}  // namespace keelson::detail
