#pragma once
#include "cloud/compute.hpp"
#include "cloud/metadata.hpp"

#include <optional>
#include <string>
#include <vector>

namespace keelson::cloud {

/// What is empty here is asked of the metadata server, or for the zones of Compute, once.
struct GkeSettings {
  std::string project;
  std::string name;
  std::string location;
  std::vector<std::string> zones;
  std::optional<Endpoint> container;
};

/// A VM, and the zone where it turned up.
struct FoundInstance {
  std::string zone;
  Instance instance;
};

/// The cluster as Google Cloud sees it. Any thread may use it. No error of its is `not_found`.
class GkeCluster {
 public:
  GkeCluster(GkeSettings settings, Compute compute, Metadata metadata, Tokens tokens,
             Environment environment);

  [[nodiscard]] const std::string& project() const { return settings_.project; }
  [[nodiscard]] const Compute& compute() const { return compute_; }

  /// Learns what the settings left out, as any other call would. Errors: `bad_input` if the
  /// answers show that the settings are wrong; those of `Service`.
  [[nodiscard]] Task<Result<void>> locate();

  /// The VM of this name in the first of the region's zones that has one.
  [[nodiscard]] Task<Result<std::optional<FoundInstance>>> find_instance(std::string name);

  /// Whether one of the cluster's instance groups manages the VM. One group that does settles it,
  /// whatever else failed; "no" is given only if every group answered. With `ask_referrers`, a
  /// group that the VM's referrers name is not listed.
  [[nodiscard]] Task<Result<bool>> has_member(FoundInstance vm, bool ask_referrers);

 private:
  struct Site {
    std::vector<std::string> zones;
    Service container;
    std::string cluster_target;
  };

  [[nodiscard]] Task<Result<Expiring<Ref<Site>>>> discover() const;
  [[nodiscard]] Task<Result<std::string>> setting_or_attribute(std::string setting,
                                                               std::string attribute) const;
  [[nodiscard]] Task<Result<Endpoint>> container_endpoint() const;
  [[nodiscard]] Task<Result<std::vector<std::string>>> zones_around(std::string location) const;
  [[nodiscard]] Task<Result<std::vector<std::string>>> group_urls();

  GkeSettings settings_;
  Compute compute_;
  Metadata metadata_;
  Tokens tokens_;
  Environment environment_;
  CallMetrics calls_;
  Renewed<Ref<Site>> site_;
};

}  // namespace keelson::cloud
