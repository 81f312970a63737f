#include "net/http/dial.hpp"
#include <keelson/sync.hpp>

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

namespace keelson::wire {
namespace {

using Tcp = boost::asio::ip::tcp;
using Endpoints = std::vector<Tcp::endpoint>;

/// A watch may have minutes to run, but should not spend them on a peer that says nothing.
constexpr Duration longest_dial = std::chrono::seconds{30};
constexpr Duration shortest_attempt = std::chrono::seconds{2};

/// getaddrinfo cannot be interrupted, so a caller that gives up leaves this behind for it.
struct Lookup {
  explicit Lookup(const Executor& executor) : resolver(executor) {}
  Tcp::resolver resolver;
  Gate done;
  boost::system::error_code failed;
  Endpoints found;
};

Task<Result<Endpoints>> resolve(Executor executor, HostPort peer, Duration timeout) {
  boost::system::error_code not_literal;
  const auto literal = boost::asio::ip::make_address(peer.host, not_literal);
  if (!not_literal) co_return Endpoints{Tcp::endpoint{literal, peer.port}};

  const auto lookup = std::make_shared<Lookup>(executor);
  lookup->resolver.async_resolve(
      peer.host, std::to_string(peer.port), Tcp::resolver::numeric_service,
      [weak = std::weak_ptr{lookup}](boost::system::error_code failed,
                                     const Tcp::resolver::results_type& results) {
        const auto wanted = weak.lock();
        if (!wanted) return;
        wanted->failed = failed;
        for (const auto& result : results) wanted->found.push_back(result.endpoint());
        wanted->done.open();
      });
  if (auto waited = co_await lookup->done.wait_for(timeout); !waited) co_return waited.error();
  if (lookup->failed) co_return Error{Errc::unreachable, lookup->failed.message()};
  co_return std::move(lookup->found);
}

Task<Result<std::unique_ptr<Connection>>> connect_to(const Route* route, Tcp::endpoint endpoint,
                                                     Duration timeout) {
  Socket socket{route->executor};
  // Made by hand, because Asio's sockets would be inherited by credential plugins.
  const int descriptor = ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) co_return Error{Errc::unreachable, std::generic_category().message(errno)};
  boost::system::error_code failed;
  static_cast<void>(socket.assign(endpoint.protocol(), descriptor, failed));
  if (failed) {
    ::close(descriptor);
    co_return Error{Errc::unreachable, failed.message()};
  }
  auto connection = std::make_unique<Connection>(std::move(socket));
  Deadline deadline{route->watchdog, timeout};
  const auto connected = co_await connection->connect(endpoint, &deadline);
  if (!connected) co_return deadline.explain(connected.error());
  if (!deadline.release()) co_return deadline.explain({});
  co_return connection;
}

/// Each address gets a share of the time, so that one that swallows packets does not hide the rest.
Task<Result<std::unique_ptr<Connection>>> connect_to_any(const Route* route,
                                                         const Deadline* deadline) {
  const HostPort& peer = route->proxy ? route->proxy->address : route->server.address;
  const auto endpoints = co_await resolve(route->executor, peer, deadline->remaining());
  if (!endpoints) co_return endpoints.error();
  Error failure{Errc::unreachable, "the name has no address"};
  auto left = std::ssize(*endpoints);
  for (const auto& endpoint : *endpoints) {
    const Duration remaining = deadline->remaining();
    const Duration share = std::min(remaining, std::max(remaining / left--, shortest_attempt));
    auto connection = co_await connect_to(route, endpoint, share);
    if (connection || connection.is(Errc::cancelled)) co_return connection;
    failure = connection.error();
  }
  co_return failure;
}

Task<Result<void>> greet(Connection* connection, const Route* route, TlsContext tls) {
  if (const auto& proxy = route->proxy) {
    if (proxy->kind == Proxy::Kind::https) {
      auto secured = co_await connection->connect_tls(tls, proxy->address.host);
      if (!secured) co_return secured;
    }
    if (route->is_forwarded()) co_return Result<void>{};
    auto opened = co_await open_tunnel(connection, *proxy, route->server.address);
    if (!opened) co_return opened;
  }
  if (!route->server.tls) co_return Result<void>{};
  co_return co_await connection->connect_tls(tls, route->tls_name);
}

}  // namespace

Task<Result<std::unique_ptr<Connection>>> dial(const Route* route, TlsContext tls,
                                               Duration timeout) {
  Deadline deadline{route->watchdog, std::min(timeout, longest_dial)};
  auto connection = co_await connect_to_any(route, &deadline);
  Error failure;
  if (connection) {
    // Declared after the connection, so that it lets go of the descriptor first.
    Deadline greeting{route->watchdog, deadline.remaining()};
    greeting.guard((*connection)->descriptor());
    const auto greeted = co_await greet(connection->get(), route, tls);
    if (greeting.release() && greeted) co_return connection;
    failure = greeting.explain(greeted ? Error{} : greeted.error());
  } else {
    failure = connection.error();
  }
  if (failure.code == Errc::cancelled) co_return failure;
  failure = deadline.explain(std::move(failure));
  if (failure.code != Errc::timed_out || timeout > longest_dial) failure.code = Errc::unreachable;
  failure.http_status = 0;
  co_return failure.during("connecting to " + route->server.address.text() +
                           (route->proxy ? " through " + route->proxy->address.text() : ""));
}

}  // namespace keelson::wire
