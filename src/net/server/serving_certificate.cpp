#include "net/server/serving_certificate.hpp"

namespace keelson::wire {

ServingCertificate::ServingCertificate(HttpServerOptions options)
    : options_(std::move(options)),
      reads_(options_.metrics.counter("certwatcher_read_certificate_total",
                                      "Reads of the serving certificate.")),
      failed_reads_(options_.metrics.counter("certwatcher_read_certificate_errors_total",
                                             "Reads of the serving certificate that failed.")),
      read_at_(std::chrono::steady_clock::now()) {}

Result<std::unique_ptr<ServingCertificate>> ServingCertificate::load(
    const HttpServerOptions& options) {
  auto made = std::make_unique<ServingCertificate>(options);
  if (auto read = made->read(); !read) return read.error();
  return made;
}

Result<void> ServingCertificate::read() {
  reads_.add();
  if (options_.key_pair) options_.certificate = options_.key = {.data = options_.key_pair()};
  auto material = read_tls_material(options_.client_authority, options_.certificate, options_.key);
  if (!material) return material.error();
  if (context_ && *material == material_) return {};
  auto context = make_server_context(*material);
  if (!context) return context.error();
  if (context_) options_.log.info("reloaded the serving certificate");
  context_ = std::move(*context);
  material_ = std::move(*material);
  return {};
}

TlsContext ServingCertificate::at(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  if (now - read_at_ < options_.reload_interval) return context_;
  read_at_ = now;
  const auto outcome = read();
  std::string complaint = outcome ? "" : outcome.error().text();
  if (!outcome) failed_reads_.add();
  if (!outcome && complaint != last_complaint_) {
    options_.log.warning("keeping the last good serving certificate", {{"error", complaint}});
  }
  last_complaint_ = std::move(complaint);
  return context_;
}

}  // namespace keelson::wire
