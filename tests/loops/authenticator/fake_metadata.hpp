#pragma once
#include <keelson/http_server.hpp>
#include <keelson/sync.hpp>
#include <keelson/testkit/runner.hpp>

#include <atomic>
#include <string>

namespace keelson::test {

/// Stands in for the EC2 metadata service, on loopback.
class FakeEc2Metadata {
 public:
  explicit FakeEc2Metadata(const testkit::Runner& runner)
      : server_(HttpServer::listen(runner.executor()).value()),
        serving_(runner.start(
            server_.run([this](ServerRequest request) { return answer(std::move(request)); }))) {}

  [[nodiscard]] std::string url() const { return server_.url(); }

  std::atomic<int> token_status = 200;
  std::atomic<bool> loses_token = false;
  std::atomic<const char*> account = "012345678901";
  std::atomic<int> requests = 0;

 private:
  Task<Result<ServerResponse>> answer(ServerRequest request) {
    ++requests;
    if (request.method == Method::put && request.target == "/latest/api/token" &&
        find_header(request.headers, "x-aws-ec2-metadata-token-ttl-seconds") == "21600") {
      if (loses_token) {
        if (const auto waited = co_await never_.wait(); !waited) co_return waited.error();
      }
      co_return ServerResponse::text(token_status, "session");
    }
    const auto token = find_header(request.headers, "x-aws-ec2-metadata-token");
    if (request.target != "/latest/dynamic/instance-identity/document" ||
        token.value_or("") != (token_status == 200 ? "session" : "")) {
      co_return ServerResponse::text(401, "");
    }
    co_return ServerResponse::json(200, std::string{R"({"accountId":")"} + account.load() + "\"}");
  }

  Gate never_;
  HttpServer server_;
  testkit::Background serving_;
};

}  // namespace keelson::test
