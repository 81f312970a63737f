#pragma once
#include <keelson/http_server.hpp>
#include "net/http/tls.hpp"

#include <memory>
#include <mutex>

namespace keelson::wire {

/// A server's TLS context, kept up with its files. Any thread may call it.
class ServingCertificate {
 public:
  /// Errors: `bad_input`.
  [[nodiscard]] static Result<std::unique_ptr<ServingCertificate>> load(
      const HttpServerOptions& options);
  explicit ServingCertificate(HttpServerOptions options);

  /// The last good context, after reading the files again if that is due.
  [[nodiscard]] TlsContext at(TimePoint now);

 private:
  Result<void> read();

  HttpServerOptions options_;
  Counter reads_;
  Counter failed_reads_;

  std::mutex mutex_;
  TimePoint read_at_;
  TlsMaterial material_;
  TlsContext context_;
  std::string last_complaint_;
};

}  // namespace keelson::wire
