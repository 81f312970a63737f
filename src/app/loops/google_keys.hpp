#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include "app/run/loop.hpp"
#include "cloud/gce_conf.hpp"
#include "cloud/gke_cluster.hpp"
#include "cloud/webhook.hpp"

/// \file
/// Keys that several loops have for reaching Google Cloud, and the clients made from them.

namespace keelson::app {

[[nodiscard]] cloud::Environment cloud_environment(const LoopSetup& setup, Duration timeout);

/// For Compute Engine.
class ComputeKeys {
 public:
  struct Clients {
    std::string project;  ///< From gce.conf; perhaps empty.
    cloud::Environment environment;
    cloud::Metadata metadata;
    cloud::Tokens tokens;
    cloud::Compute compute;
  };

  void declare(Keys& keys);
  /// Reads gce.conf, but sends nothing. Loops whose keys agree share their tokens.
  [[nodiscard]] Result<Clients> open(const LoopSetup& setup) const;

 private:
  std::filesystem::path gce_config_;
  std::string metadata_host_;
  cloud::Endpoint compute_{.origin = "https://compute.googleapis.com", .path = "/compute/v1"};
  std::optional<cloud::Endpoint> token_url_;
  std::optional<std::string> token_body_;
  Duration timeout_ = std::chrono::seconds{30};
};

/// For one of the Hosted Master Service's URLs.
class HmsKeys {
 public:
  void declare(Keys& keys);
  [[nodiscard]] Result<cloud::Webhook> open(const LoopSetup& setup) const;

 private:
  std::string url_;
  std::filesystem::path credentials_;
  std::string metadata_host_;
  Rate rate_{.per_second = 5, .burst = 10};
  Duration timeout_ = std::chrono::seconds{30};
};

}  // namespace keelson::app
