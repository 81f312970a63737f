#include <keelson/http_server.hpp>
#include "net/http/address.hpp"
#include "net/server/server_connection.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace keelson {
namespace asio = boost::asio;

namespace {

using Acceptor = asio::ip::tcp::acceptor;

/// Such as running out of descriptors, which only a connection's end can cure.
constexpr Duration pause_after_accept_error = std::chrono::milliseconds{250};

/// Throws `boost::system::system_error`.
void bind_acceptor(Acceptor& acceptor, const wire::HostPort& address) {
  using Tcp = asio::ip::tcp;
  Tcp::endpoint endpoint{Tcp::v6(), address.port};
  if (address.host.empty()) {
    boost::system::error_code no_ipv6;
    static_cast<void>(acceptor.open(Tcp::v6(), no_ipv6));
    if (no_ipv6) endpoint = {Tcp::v4(), address.port};
    if (!no_ipv6) acceptor.set_option(asio::ip::v6_only{false});
  } else {
    Tcp::resolver resolver{acceptor.get_executor()};
    const auto found = resolver.resolve(address.host, std::to_string(address.port),
                                        Tcp::resolver::numeric_service);
    endpoint = found.begin()->endpoint();
    for (const auto& entry : found) {
      if (endpoint.address().is_v6() && entry.endpoint().address().is_v4()) endpoint = entry;
    }
  }
  if (!acceptor.is_open()) acceptor.open(endpoint.protocol());
  ::fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);  // NOLINT(*-vararg)
  acceptor.non_blocking(true);
  acceptor.set_option(Acceptor::reuse_address{true});
  acceptor.bind(endpoint);
  acceptor.listen();
}

Task<Result<void>> serve_counted(std::shared_ptr<wire::Service> service, wire::Socket socket,
                                 wire::Occupancy::Place place) {
  auto outcome = co_await serve_connection(service, std::move(socket));
  place.reset();
  co_return outcome;
}

}  // namespace

struct HttpServer::State {
  explicit State(const Executor& executor) : acceptor(executor) {}

  Acceptor acceptor;
  asio::ip::tcp::endpoint bound;
  std::shared_ptr<wire::Service> service;
  std::atomic<bool> started = false;

  /// Asio's own accept would leave the socket open in any program that we start.
  Result<void> accept_into(const TaskGroup& connections) {
    const int descriptor = ::accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
    if (descriptor < 0) {
      if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED) return {};
      return Error{Errc::failed, std::generic_category().message(errno)};
    }
    wire::Socket socket{acceptor.get_executor()};
    boost::system::error_code failed;
    static_cast<void>(socket.assign(bound.protocol(), descriptor, failed));
    if (failed) {
      ::close(descriptor);
      return Error{Errc::failed, failed.message()};
    }
    connections.spawn(new_strand(acceptor.get_executor()),
                      serve_counted(service, std::move(socket), service->connections.enter()));
    return {};
  }

  Task<Result<void>> wait_for_room() const {
    const Gate& room = service->connections.room();
    while (!room.is_open()) {
      service->newcomer_waits = true;
      auto waited = co_await room.wait_for(service->limiter.make_room());
      service->newcomer_waits = false;
      if (waited.is(Errc::cancelled)) co_return waited;
    }
    co_return Result<void>{};
  }

  Task<void> accept_until_cancelled(TaskGroup connections) {
    while (!co_await is_cancelled()) {
      boost::system::error_code failed;
      co_await acceptor.async_wait(Acceptor::wait_read,
                                   asio::redirect_error(asio::use_awaitable, failed));
      if (failed == asio::error::operation_aborted) break;
      if (!co_await wait_for_room()) break;
      if (const auto accepted = accept_into(connections); !accepted) {
        service->options.log.warning("cannot accept a connection",
                                     {{"error", accepted.error().text()}});
        service->limiter.make_room();
        std::ignore = co_await sleep_for(pause_after_accept_error);
      }
    }
  }

  static Task<Result<void>> run(std::shared_ptr<State> state, HttpHandler handler) {
    if (state->started.exchange(true)) co_return Error{Errc::bad_input, "a server runs only once"};
    const bool throwing = co_await asio::this_coro::throw_if_cancelled();
    co_await asio::this_coro::throw_if_cancelled(false);
    wire::Service& service = *state->service;
    service.handler = std::move(handler);
    const TaskGroup connections;
    co_await state->accept_until_cancelled(connections);

    service.stopping = true;
    boost::system::error_code ignored;
    static_cast<void>(state->acceptor.close(ignored));
    if (service.options.shutdown_grace > Duration::zero()) {
      // In a coroutine of its own, which the cancellation that brought us here cannot reach.
      const Executor executor = co_await asio::this_coro::executor;
      std::ignore = co_await asio::co_spawn(
          executor, service.requests.room().wait_for(service.options.shutdown_grace),
          asio::bind_cancellation_slot(asio::cancellation_slot{}, asio::use_awaitable));
    }
    connections.cancel();
    auto joined = co_await connections.join();
    service.handler = nullptr;
    co_await asio::this_coro::throw_if_cancelled(throwing);
    co_return joined ? cancelled_error() : joined.error();
  }
};

Result<HttpServer> HttpServer::listen(const Executor& executor, HttpServerOptions options) {
  const auto address = wire::parse_host_port(options.listen);
  if (!address) return address.error();
  const Executor plain = wire::socket_executor(executor);
  auto state = std::make_shared<State>(plain);
  state->service = std::make_shared<wire::Service>(plain, std::move(options));

  const HttpServerOptions& chosen = state->service->options;
  if (!chosen.certificate.empty() || !chosen.key.empty() || !chosen.client_authority.empty() ||
      chosen.key_pair) {
    auto certificate = wire::ServingCertificate::load(chosen);
    if (!certificate) return certificate.error();
    state->service->certificate = std::move(*certificate);
  }
  try {
    bind_acceptor(state->acceptor, *address);
    state->bound = state->acceptor.local_endpoint();
  } catch (const boost::system::system_error& failure) {
    return Error{Errc::bad_input, failure.code().message()}.during("listening on " + chosen.listen);
  }
  return HttpServer{std::move(state)};
}

std::uint16_t HttpServer::port() const { return state_->bound.port(); }

std::string HttpServer::url() const {
  const auto address = state_->bound.address();
  const wire::HostPort place{address.is_unspecified() ? "127.0.0.1" : address.to_string(), port()};
  return (state_->service->certificate ? "https://" : "http://") + place.text();
}

Task<Result<void>> HttpServer::run(HttpHandler handler) const {
  return State::run(state_, std::move(handler));
}

}  // namespace keelson
