#pragma once
#include <keelson/testkit/certificates.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "bench/cluster/subject.hpp"

/// \file
/// How keelson and its peer are started for the same work. Neither holds an election.

namespace keelson::bench {

/// A throwaway authority that no cluster trusts, in files.
class SigningAuthority {
 public:
  [[nodiscard]] const std::string& certificate() const { return authority_.certificate(); }
  [[nodiscard]] std::string certificate_file() const { return certificate_file_; }
  [[nodiscard]] std::string key_file() const { return key_file_; }

 private:
  testkit::CertificateAuthority authority_{"keelson-bench"};
  testkit::TempDir folder_;
  std::filesystem::path certificate_file_ = folder_.write("ca.crt", authority_.certificate());
  std::filesystem::path key_file_ = folder_.write("ca.key", authority_.key());
};

/// These approve and sign kubelets' client certificates. `settings` are for `--set`.
[[nodiscard]] Program keelson_signing(const std::filesystem::path& kubeconfig,
                                      const SigningAuthority& authority,
                                      std::vector<std::string> settings = {});
[[nodiscard]] Program peer_signing(const std::filesystem::path& peer,
                                   const std::filesystem::path& kubeconfig,
                                   const SigningAuthority& authority);

/// These cache and index every Pod whole, and find in each change nothing to do. keelson's loops
/// have no call to make of their cloud, which is at `nowhere`.
[[nodiscard]] Program keelson_caching(const std::filesystem::path& kubeconfig,
                                      const testkit::ReservedPort& nowhere);
[[nodiscard]] Program peer_caching(const std::filesystem::path& peer,
                                   const std::filesystem::path& kubeconfig);

/// The program of this name in the same folder as the process's own, or else on PATH.
[[nodiscard]] std::optional<std::filesystem::path> find_beside(int pid, const std::string& name);

}  // namespace keelson::bench
