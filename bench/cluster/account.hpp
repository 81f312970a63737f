#pragma once
#include <keelson/testkit/temp_dir.hpp>

#include "bench/cluster/driver.hpp"

namespace keelson::bench {

/// A ServiceAccount that may approve and sign the named requests and no others. The loops that the
/// benchmark starts run as it, so that the API server itself keeps them from answering a real
/// kubelet with a certificate from a throwaway authority. The driver removes it.
class ConfinedAccount {
 public:
  ConfinedAccount(Driver& driver, const ClusterConfig& cluster,
                  const std::vector<std::string>& requests);

  [[nodiscard]] std::filesystem::path kubeconfig() const { return folder_ / "kubeconfig"; }

 private:
  testkit::TempDir folder_;
};

}  // namespace keelson::bench
