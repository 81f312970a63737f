#pragma once
#include "operator/names.hpp"
#include "operator/webhooks/rotation.hpp"

#include <atomic>
#include <mutex>

namespace keelson::program {

/// Keeps the webhooks' certificate in a Secret, and in the `caBundle` of each caller.
///
/// It runs in every replica, and needs no Lease: a cache may need the conversion webhook before any
/// replica can lead. Each write is guarded by the version that was read.
class CertificateKeeper {
 public:
  /// Adds its task, its readiness check and its rights.
  [[nodiscard]] static Ref<CertificateKeeper> add_to(Manager& manager, Names names,
                                                     std::vector<ObjectRef> callers,
                                                     Duration lifetime);
  CertificateKeeper(Names names, std::vector<ObjectRef> callers, Duration lifetime)
      : names_(std::move(names)), callers_(std::move(callers)), lifetime_(lifetime) {}

  // Any thread may call these.
  [[nodiscard]] const Gate& has_certificate() const { return has_certificate_; }
  /// As `HttpServerOptions::key_pair` gives it.
  [[nodiscard]] std::string key_pair() const;

 private:
  Task<Result<void>> run(Context ctx);
  Task<Result<void>> follow_changes(Context ctx, Client client, Gate changed);
  /// Gives the time until the next pass.
  Task<Result<Duration>> pass(Context ctx, Client client);
  Task<Result<Generations>> renew_secret(Context ctx, Client client, RotationTerms terms);
  void serve(const wire::PemPair& pair);

  Names names_;
  std::vector<ObjectRef> callers_;
  Duration lifetime_;
  Gate has_certificate_;
  std::atomic<bool> published_ = false;
  mutable std::mutex mutex_;
  wire::PemPair serving_;

  // Only its task touches these.
  std::string trusted_certificate_;
  std::optional<WallTime> trusted_since_;
};

}  // namespace keelson::program
