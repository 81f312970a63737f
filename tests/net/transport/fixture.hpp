#pragma once
#include <keelson/http_server.hpp>
#include <keelson/testkit/certificates.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include "support/check.hpp"

namespace keelson::transport_test {

using namespace std::chrono_literals;
using namespace test;
using namespace testkit;

using Reply = Task<Result<ServerResponse>>;

/// Collects every record, with its fields, as text.
class LogCapture {
 public:
  Logger logger() const {
    const auto sink = [lines = lines_](const LogRecord& record) {
      const std::scoped_lock lock{lines->mutex};
      lines->text += record.message;
      for (const auto& field : record.fields) lines->text += " " + field.value;
      lines->text += "\n";
    };
    return Logger{sink, LogLevel::debug};
  }
  std::string text() const {
    const std::scoped_lock lock{lines_->mutex};
    return lines_->text;
  }

 private:
  struct Lines {
    std::mutex mutex;
    std::string text;
  };
  std::shared_ptr<Lines> lines_ = std::make_shared<Lines>();
};

inline HttpServerOptions with_tls(const KeyPair& pair, HttpServerOptions options = {}) {
  options.certificate.data = pair.certificate;
  options.key.data = pair.key;
  return options;
}

/// Answers with the request's body, or "ok".
inline Reply echo(ServerRequest request) {
  co_return ServerResponse::text(200, request.body.empty() ? "ok" : request.body);
}

/// A running server that remembers what it was asked.
class Site {
 public:
  explicit Site(const Runner& runner, HttpHandler handler = echo, HttpServerOptions options = {})
      : server(must(HttpServer::listen(runner.executor(), std::move(options)))),
        running(runner.start(server.run([this, handler](ServerRequest request) {
          const std::scoped_lock lock{mutex_};
          seen_.push_back(request);
          return handler(std::move(request));
        }))) {}

  std::vector<ServerRequest> seen() const {
    const std::scoped_lock lock{mutex_};
    return seen_;
  }
  std::string last_header(std::string_view name) const {
    const auto requests = seen();
    return std::string{find_header(requests.at(requests.size() - 1).headers, name).value_or("")};
  }
  ClusterConfig config() const { return {.server = server.url()}; }
  ClusterConfig config(const CertificateAuthority& ca) const {
    return {.server = server.url(), .certificate_authority = {.data = ca.certificate()}};
  }

 private:
  mutable std::mutex mutex_;
  std::vector<ServerRequest> seen_;

 public:
  HttpServer server;
  Background running;
};

/// A transport with blocking calls.
struct Caller {
  Caller(const Runner& on, const ClusterConfig& config, TransportOptions options = {})
      : runner(on), transport(must(Transport::create(on.executor(), config, std::move(options)))) {}

  Result<HttpResponse> send(HttpRequest request) const {
    return runner.run(transport->send(std::move(request)));
  }
  Result<HttpResponse> get(std::string target = "/") const {
    return send({.target = std::move(target), .timeout = patience});
  }
  /// Sends while the test goes on.
  Background start(HttpRequest request) const {
    return runner.start([to = transport, request]() -> Task<Result<void>> {
      const auto response = co_await to->send(request);
      co_return response ? Result<void>{} : response.error();
    });
  }

  const Runner& runner;
  std::shared_ptr<Transport> transport;
};

}  // namespace keelson::transport_test
