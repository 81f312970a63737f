#include "loops/authenticator/account.hpp"

#include <keelson/http.hpp>
#include <keelson/text.hpp>
#include "loops/authenticator/objects.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/asio/this_coro.hpp>

#include <memory>
#include <utility>

namespace keelson::loops::authenticator {
namespace {

constexpr std::chrono::seconds metadata_timeout{5};

struct GateOpener {
  void operator()(const Gate* gate) const { gate->open(); }
};

Error refusal_of(const HttpRequest& request, const HttpResponse& response) {
  return {Errc::failed, fmt::format("{} {} was answered with status {}", to_string(request.method),
                                    request.target, response.status)};
}

/// Empty from a service that has no sessions.
Task<Result<std::string>> session_token(std::shared_ptr<Transport> service) {
  const HttpRequest request{.method = Method::put,
                            .target = "/latest/api/token",
                            .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "21600"}},
                            .timeout = metadata_timeout};
  const auto reply = co_await service->send(request);
  if (!reply) co_return reply.error();
  if (reply->status == 403 || reply->status == 404 || reply->status == 405) co_return std::string{};
  if (!reply->ok()) co_return refusal_of(request, *reply);
  co_return std::string{trim(reply->body)};
}

Task<Result<std::string>> look_up(std::string endpoint) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto service = Transport::create(executor, {.server = std::move(endpoint)},
                                         {.max_body_bytes = limits::ec2_reply_bytes});
  if (!service) co_return service.error().permanent();
  const auto token = co_await session_token(*service);
  // Only the token's reply has a hop limit, so a Pod may get every answer but that one.
  if (!token && !token.is(Errc::timed_out)) co_return token.error();

  HttpRequest request{.target = "/latest/dynamic/instance-identity/document",
                      .timeout = metadata_timeout};
  if (token && !token->empty()) request.headers.push_back({"x-aws-ec2-metadata-token", *token});
  const auto reply = co_await (*service)->send(request);
  if (!reply) co_return reply.error();
  if (!token && reply->status == 401) {
    co_return Error{Errc::failed,
                    "it requires a token, and the request for one got no answer: raise the "
                    "instance's hop limit, or set account_id"};
  }
  if (!reply->ok()) co_return refusal_of(request, *reply);
  const auto document = parse_json(reply->body);
  if (!document) co_return document.error();
  const std::string_view account = string_at(*document, "/accountId");
  if (!is_account_id(account)) co_return Error{Errc::malformed, "accountId is not 12 digits"};
  co_return std::string{account};
}

}  // namespace

std::string metadata_endpoint(std::string_view disabled, std::string_view endpoint) {
  if (boost::algorithm::iequals(disabled, "true")) return {};
  return std::string{endpoint.empty() ? "http://169.254.169.254" : endpoint};
}

Account::Account(std::string configured, std::string endpoint)
    : endpoint_(std::move(endpoint)), id_(std::move(configured)) {
  idle_.open();
  if (!id_->empty()) return;
  id_ = Error{Errc::bad_input, "account_id is not set, and the EC2 metadata service is turned off"}
            .permanent();
}

Task<Result<std::string>> Account::id() {
  if (id_ || endpoint_.empty()) co_return id_;
  if (!idle_.is_open()) {
    if (const auto waited = co_await idle_.wait(); !waited) co_return waited.error();
    co_return id_;
  }
  idle_.close();
  const std::unique_ptr<const Gate, GateOpener> reopen{&idle_};
  id_ = Error{Errc::failed, "the look-up of the AWS account was interrupted"};
  auto found = co_await look_up(endpoint_);
  if (found.is(Errc::cancelled)) co_return found;
  if (!found) found = found.error().during("asking the EC2 metadata service for the AWS account");
  id_ = std::move(found);
  co_return id_;
}

}  // namespace keelson::loops::authenticator
