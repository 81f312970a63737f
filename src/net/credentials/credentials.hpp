#pragma once
#include <keelson/cluster_config.hpp>
#include <keelson/log.hpp>
#include <keelson/task.hpp>
#include <keelson/time.hpp>
#include "net/credentials/exec_plugin.hpp"
#include "net/http/tls.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace keelson::wire {

/// Whom we trust and how we prove who we are, at one moment.
struct Identity {
  TlsContext tls;             ///< The same object for as long as its material is the same.
  std::string authorization;  ///< The header's value, or empty.
  bool operator==(const Identity&) const = default;
};

/// Errors: `bad_input` for settings that contradict each other, in a kubeconfig's terms.
[[nodiscard]] Result<void> check_credentials(const ClusterConfig& config);

/// Whether there is a token, certificate or user name, any of which turns a plugin off.
[[nodiscard]] bool has_fixed_credentials(const ClusterConfig& config);

/// Keeps an identity current as files rotate and issued credentials expire. It has no timer:
/// requests drive it.
///
/// Threads: any may call it. A renewal, by a plugin or an OIDC issuer, runs on a thread of its own.
/// Lifetime: it must outlive calls of `obtain`. Destroying it ends a renewal and waits for that.
class Credentials {
 public:
  static constexpr Duration reread_interval = std::chrono::minutes{1};
  enum class Doubt : std::uint8_t { files, all };

  /// Reads the files, but renews nothing. Errors: `bad_input`.
  [[nodiscard]] static Result<std::unique_ptr<Credentials>> create(ClusterConfig config,
                                                                   Logger log);
  Credentials(ClusterConfig config, Logger log)
      : config_(std::move(config)), log_(std::move(log)) {}

  /// The identity to use now, or null if it must be renewed first.
  [[nodiscard]] std::shared_ptr<const Identity> at(TimePoint now);

  /// The identity, renewed if need be. Callers share one renewal, which goes on if they
  /// give up. Errors: `unauthorized`, `timed_out`, `cancelled`.
  [[nodiscard]] Task<Result<std::shared_ptr<const Identity>>> obtain(Duration timeout);

  /// Whether a renewal may wait for a person at the terminal.
  [[nodiscard]] bool may_prompt() const { return config_.exec && is_interactive(*config_.exec); }

  /// Has the sources consulted again before the next use, unless `used` is already replaced.
  void doubt(const std::shared_ptr<const Identity>& used, Doubt doubt);

 private:
  struct Renewal;

  Result<void> read_token();
  Result<void> read_tls();
  Result<void> use_tls(TlsMaterial material);
  void publish();
  void start_renewal();
  Result<void> adopt(Result<IssuedCredential> issued);

  ClusterConfig config_;
  Logger log_;

  std::mutex mutex_;
  std::shared_ptr<const Identity> identity_;
  std::string token_;
  TlsMaterial material_;
  TlsContext tls_;
  TimePoint reread_at_;
  bool renewal_due_ = false;
  std::optional<WallTime> renew_at_;
  std::shared_ptr<Renewal> renewal_;
  std::jthread renewing_;  // Last, since it uses the rest.
};

}  // namespace keelson::wire
