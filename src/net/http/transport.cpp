#include <keelson/http.hpp>
#include "net/credentials/credentials.hpp"
#include "net/http/dial.hpp"
#include "net/http/exchange.hpp"
#include "net/http/message.hpp"
#include "net/http/url_spelling.hpp"
#include "net/stream/websocket.hpp"

#include <boost/asio/this_coro.hpp>

#include <map>
#include <mutex>

namespace keelson::wire {
namespace {

/// `rest_client_requests_total`, with each series looked up only once.
class RequestCounts {
 public:
  RequestCounts(Metrics metrics, std::string host)
      : metrics_(std::move(metrics)), host_(std::move(host)) {
    series(Method::get, 200);
  }

  /// Status 0 stands for no response.
  const Counter& series(Method method, int status) {
    const std::scoped_lock lock{mutex_};
    const auto [place, added] = series_.try_emplace({method, status});
    if (added) {
      place->second = metrics_.counter("rest_client_requests_total",
                                       "HTTP requests, by status code, method and host.",
                                       {{"code", status == 0 ? "<error>" : std::to_string(status)},
                                        {"method", std::string{to_string(method)}},
                                        {"host", host_}});
    }
    return place->second;
  }

 private:
  Metrics metrics_;
  std::string host_;
  std::mutex mutex_;
  std::map<std::pair<Method, int>, Counter> series_;
};

/// What a transport shares with its forks.
struct Destination {
  Route route;
  RequestDefaults defaults;
  std::size_t max_body_bytes = 0;
  std::unique_ptr<Credentials> credentials;
  std::unique_ptr<RequestCounts> counts;
};

bool is_harmless_twice(Method method) {
  return method == Method::get || method == Method::head || method == Method::options;
}

Result<void> admit(const HttpRequest& request) {
  return request.admit ? request.admit() : Result<void>{};
}

Result<void> may_go_on(const boost::asio::cancellation_state& caller, const Deadline& deadline) {
  if (caller.cancelled() != boost::asio::cancellation_type::none) return cancelled_error();
  if (deadline.remaining() <= Duration::zero()) return deadline.explain({Errc::timed_out, ""});
  return {};
}

// NOLINTNEXTLINE(misc-multiple-inheritance): the second base has no behaviour to confuse.
class PooledTransport final : public Transport,
                              public std::enable_shared_from_this<PooledTransport> {
  using Self = std::shared_ptr<PooledTransport>;
  using Upgraded = Task<Result<std::unique_ptr<WebSocketStream>>>;

 public:
  PooledTransport(std::shared_ptr<const Destination> destination, std::size_t max_connections)
      : to_(std::move(destination)), pool_(std::make_shared<Pool>(max_connections)) {}

  Task<Result<HttpResponse>> send(HttpRequest request) override {
    return catch_cancellation(send_as(shared_from_this(), std::move(request)));
  }

  Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) override {
    return catch_cancellation(open_as(shared_from_this(), std::move(request)));
  }

  Upgraded upgrade(HttpRequest request) override {
    return catch_cancellation(upgrade_as(shared_from_this(), std::move(request)));
  }

  std::shared_ptr<Transport> fork(std::size_t max_connections) override {
    return std::make_shared<PooledTransport>(to_, max_connections);
  }

  void set_max_connections(std::size_t max_connections) override {
    pool_->set_limit(max_connections);
  }

 private:
  static Task<Result<HttpResponse>> send_as(Self self, HttpRequest request) {
    Pool::Turn turn = self->pool_->try_turn();
    Exchange exchange{self->pool_, self->to_->route.watchdog, request.timeout};
    if (!turn) {
      auto waited = co_await self->pool_->wait_turn(request.timeout);
      if (!waited) co_return exchange.deadline().explain(waited.error());
      turn = std::move(*waited);
    }
    if (auto begun = co_await self->begin(&exchange, &request); !begun) co_return begun.error();
    co_return co_await exchange.read_all(self->to_->max_body_bytes);
  }

  static Task<Result<std::unique_ptr<HttpStream>>> open_as(Self self, HttpRequest request) {
    auto exchange =
        std::make_unique<Exchange>(self->pool_, self->to_->route.watchdog, request.timeout);
    if (auto begun = co_await self->begin(exchange.get(), &request); !begun)
      co_return begun.error();
    co_return std::unique_ptr<HttpStream>{std::move(exchange)};
  }

  /// Tries once more if a 401 brings other credentials.
  static Upgraded upgrade_as(Self self, HttpRequest request) {
    Credentials& credentials = *self->to_->credentials;
    const auto identity = co_await credentials.obtain(request.timeout);
    if (!identity) co_return identity.error();
    auto socket = co_await self->attempt_upgrade(&request, identity->get());
    if (!socket || (*socket)->head().status != 401) co_return socket;
    credentials.doubt(*identity, Credentials::Doubt::all);
    const auto renewed = co_await credentials.obtain(request.timeout);
    if (!renewed) co_return renewed.error();
    if (**renewed == **identity) co_return socket;
    co_return co_await self->attempt_upgrade(&request, renewed->get());
  }

  Upgraded attempt_upgrade(const HttpRequest* request, const Identity* identity) const {
    auto message = format_request(*request, to_->defaults, identity->authorization);
    if (!message) co_return message.error();
    Deadline deadline{to_->route.watchdog, request->timeout};
    auto fresh = co_await dial(&to_->route, identity->tls, deadline.remaining());
    if (!fresh) co_return deadline.explain(fresh.error());
    if (auto admitted = admit(*request); !admitted) co_return admitted.error();
    auto socket = co_await open_websocket(std::move(*fresh), std::move(message->first), &deadline);
    to_->counts->series(request->method, socket ? (*socket)->head().status : 0).add();
    co_return socket;
  }

  /// The time that a person takes over a plugin's prompt is not the request's.
  Task<Result<std::shared_ptr<const Identity>>> identify(Exchange* exchange,
                                                         Duration timeout) const {
    Credentials& credentials = *to_->credentials;
    const bool prompts =
        !credentials.at(std::chrono::steady_clock::now()) && credentials.may_prompt();
    if (prompts) exchange->restart_deadline(Duration::max());
    auto identity = co_await credentials.obtain(exchange->deadline().remaining());
    if (prompts) exchange->restart_deadline(timeout);
    if (!identity) co_return exchange->deadline().explain(identity.error());
    co_return identity;
  }

  /// Gets as far as the response's head, trying once more if that brings other credentials.
  Task<Result<void>> begin(Exchange* exchange, const HttpRequest* request) const {
    Credentials& credentials = *to_->credentials;
    std::shared_ptr<const Identity> identity = credentials.at(std::chrono::steady_clock::now());
    if (!identity) {
      auto obtained = co_await identify(exchange, request->timeout);
      if (!obtained) co_return obtained.error();
      identity = std::move(*obtained);
    }

    auto outcome = co_await attempt(exchange, request, identity.get());
    const bool refused = outcome && exchange->head().status == 401 &&
                         !find_header(request->headers, "Authorization");
    // No connection may mean that the server's certificate comes from a CA we have yet to read.
    if (!refused && !outcome.is(Errc::unreachable)) co_return outcome;
    credentials.doubt(identity, refused ? Credentials::Doubt::all : Credentials::Doubt::files);
    const auto renewed = co_await identify(exchange, request->timeout);
    if (!renewed) co_return renewed.error();
    if (**renewed == *identity) co_return outcome;
    exchange->abandon();
    co_return co_await attempt(exchange, request, renewed->get());
  }

  /// Sends on a pooled connection, and on a new one if there is none or it proves stale.
  Task<Result<void>> attempt(Exchange* exchange, const HttpRequest* request,
                             const Identity* identity) const {
    const auto cancellation = co_await boost::asio::this_coro::cancellation_state;
    const Deadline& deadline = exchange->deadline();
    const auto message = format_request(*request, to_->defaults, identity->authorization);
    if (!message) co_return message.error();
    if (auto going = may_go_on(cancellation, deadline); !going) co_return going;

    if (auto pooled = pool_->take(identity->tls, std::chrono::steady_clock::now())) {
      if (auto admitted = admit(*request); !admitted) {
        pool_->put(std::move(pooled), identity->tls, std::chrono::steady_clock::now());
        co_return admitted;
      }
      auto outcome =
          co_await exchange->start(std::move(pooled), identity->tls, &*message, request->method);
      const bool stale = outcome.is(Errc::disconnected) && !exchange->heard_anything();
      if (!stale || (exchange->sent_anything() && !is_harmless_twice(request->method))) {
        co_return counted(*exchange, *request, std::move(outcome));
      }
    }

    auto fresh = co_await dial(&to_->route, identity->tls, deadline.remaining());
    if (!fresh) co_return counted(*exchange, *request, deadline.explain(fresh.error()));
    if (auto going = may_go_on(cancellation, deadline); !going) co_return going;
    if (auto admitted = admit(*request); !admitted) co_return admitted;
    auto outcome =
        co_await exchange->start(std::move(*fresh), identity->tls, &*message, request->method);
    co_return counted(*exchange, *request, std::move(outcome));
  }

  Result<void> counted(const Exchange& exchange, const HttpRequest& request,
                       Result<void> outcome) const {
    to_->counts->series(request.method, outcome ? exchange.head().status : 0).add();
    return outcome;
  }

  std::shared_ptr<const Destination> to_;
  std::shared_ptr<Pool> pool_;
};

}  // namespace
}  // namespace keelson::wire

namespace keelson {

Task<Result<std::unique_ptr<WebSocketStream>>> Transport::upgrade(HttpRequest /*request*/) {
  co_return Error{Errc::bad_input, "this transport cannot open a WebSocket"};
}

Result<std::shared_ptr<Transport>> Transport::create(const Executor& executor,
                                                     const ClusterConfig& config,
                                                     TransportOptions options) {
  const auto server = wire::parse_server_url(config.server);
  if (!server) return server.error();
  auto environment = wire::ProxyEnvironment::of_process();
  environment.https_proxy = wire::UrlSpelling::of(environment.https_proxy).text();
  auto proxy = choose_proxy(*server, wire::UrlSpelling::of(config.proxy_url).text(), environment);
  if (!proxy) return proxy.error();
  auto impersonation = wire::impersonation_lines(config.impersonate);
  if (!impersonation) return impersonation.error();
  if (!wire::is_header_value(options.user_agent)) {
    return Error{Errc::bad_input, "the user agent holds a control character"};
  }
  auto credentials = wire::Credentials::create(config, std::move(options.log));
  if (!credentials) return credentials.error();

  const Executor plain = wire::socket_executor(executor);
  auto destination = std::make_shared<wire::Destination>(wire::Destination{
      .route = {.executor = plain,
                .watchdog = std::make_shared<wire::Watchdog>(plain),
                .server = *server,
                .tls_name =
                    config.tls_server_name.empty() ? server->address.host : config.tls_server_name,
                .proxy = std::move(*proxy)},
      .defaults = {.path_prefix = server->path_prefix,
                   .host = server->host_header,
                   .user_agent = std::move(options.user_agent),
                   .impersonation = std::move(*impersonation),
                   .gzip = !config.disable_compression},
      .max_body_bytes = options.max_body_bytes,
      .credentials = std::move(*credentials),
      .counts =
          std::make_unique<wire::RequestCounts>(std::move(options.metrics), server->host_header)});
  if (const wire::Route& route = destination->route; route.proxy && route.is_forwarded()) {
    destination->defaults.path_prefix.insert(0, "http://" + server->host_header);
    destination->defaults.proxy_authorization = wire::proxy_authorization(*route.proxy);
  }
  return std::shared_ptr<Transport>{
      std::make_shared<wire::PooledTransport>(std::move(destination), options.max_connections)};
}

}  // namespace keelson
