#include "cloud/service.hpp"
#include <keelson/version.hpp>

#include <fmt/format.h>
#include <boost/asio/execution_context.hpp>
#include <boost/asio/io_context.hpp>

#include <mutex>
#include <vector>

namespace keelson::cloud {
namespace {

/// Keeps transports for exactly as long as the context that their sockets belong to.
class TransportKeeper final : public boost::asio::execution_context::service {
 public:
  using key_type = TransportKeeper;
  explicit TransportKeeper(boost::asio::execution_context& context) : service(context) {}

  void keep(std::shared_ptr<Transport> transport) {
    const std::scoped_lock lock{mutex_};
    kept_.push_back(std::move(transport));
  }

 private:
  void shutdown() override { kept_.clear(); }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Transport>> kept_;
};

/// A request that is ready to send.
struct Call {
  std::shared_ptr<Transport> transport;
  HttpRequest request;
  std::string token;
};

}  // namespace

struct Service::State {
  ClusterConfig config;
  Tokens tokens;
  Duration timeout{};
  TransportOptions options;
  std::shared_ptr<Transport> given;
  std::mutex mutex;
  std::weak_ptr<Transport> connected;

  Result<std::shared_ptr<Transport>> transport_on(const Executor& executor) {
    if (given) return given;
    const std::scoped_lock lock{mutex};
    if (auto transport = connected.lock()) return transport;
    auto made = Transport::create(executor, config, options);
    if (!made) return made;
    connected = *made;
    auto& context = boost::asio::query(executor, boost::asio::execution::context);
    boost::asio::use_service<TransportKeeper>(context).keep(*made);
    return made;
  }

  Task<Result<Call>> prepare(HttpRequest request) {
    auto transport = transport_on(co_await boost::asio::this_coro::executor);
    if (!transport) co_return transport.error();
    Call call{.transport = std::move(*transport), .request = std::move(request)};
    call.request.timeout = timeout;
    if (!tokens) co_return call;
    auto token = co_await tokens->get();
    if (token.is(Errc::cancelled)) co_return token.error();
    if (!token) co_return Error{Errc::unauthorized, token.error().text()}.during("getting a token");
    call.token = std::move(*token);
    call.request.headers.push_back({"Authorization", "Bearer " + call.token});
    co_return call;
  }

  void review(const Call& call, const HttpResponse& response) const {
    if (tokens && response.status == 401) tokens->forget(call.token);
  }
};

Service::Service(ClusterConfig config, Tokens tokens, const Environment& environment)
    : state_(std::make_shared<State>()) {
  state_->config = std::move(config);
  state_->tokens = std::move(tokens);
  state_->timeout = environment.timeout;
  state_->given = environment.transport;
  state_->options = {.user_agent = fmt::format("gcp-controller-manager keelson/{}", version()),
                     .max_connections = 32,
                     .max_body_bytes = limits::cloud_reply_bytes,
                     .log = environment.log};
}

Result<void> Service::check() const {
  if (state_->given) return {};
  boost::asio::io_context idle;
  const auto transport = Transport::create(idle.get_executor(), state_->config, state_->options);
  if (!transport) return transport.error();
  return {};
}

Task<Result<HttpResponse>> Service::ask(HttpRequest request) const {
  auto call = co_await state_->prepare(std::move(request));
  if (!call) co_return call.error();
  auto response = co_await call->transport->send(std::move(call->request));
  if (response) state_->review(*call, *response);
  co_return response;
}

Task<Result<std::optional<HttpResponse>>> Service::write(HttpRequest request, Context ctx) const {
  auto call = co_await state_->prepare(std::move(request));
  if (!call) co_return call.error();
  auto written = co_await ctx.write(call->transport, std::move(call->request));
  if (!written) co_return written;
  if (const std::optional<HttpResponse>& response = *written) state_->review(*call, *response);
  co_return written;
}

Task<Result<std::string>> Service::fetch_text(HttpRequest request) const {
  auto response = co_await ask(std::move(request));
  if (!response) co_return response.error();
  if (!response->ok()) co_return response_error(*response);
  co_return std::move(response->body);
}

}  // namespace keelson::cloud
