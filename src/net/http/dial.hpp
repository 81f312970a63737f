#pragma once
#include "net/http/address.hpp"
#include "net/http/connection.hpp"
#include "net/http/deadline.hpp"

#include <memory>
#include <optional>
#include <string>

namespace keelson::wire {

/// How to reach one server.
struct Route {
  Executor executor;
  std::shared_ptr<Watchdog> watchdog;
  ServerUrl server;
  std::string tls_name;
  std::optional<Proxy> proxy;

  /// Whether the proxy is sent the requests themselves. Many refuse a tunnel for plain HTTP.
  [[nodiscard]] bool is_forwarded() const {
    return proxy && proxy->kind != Proxy::Kind::socks5 && !server.tls;
  }
};

/// Resolves, connects, tunnels and shakes hands. `route` must outlive the call.
///
/// Errors: `unreachable`, `timed_out` once `timeout` has passed, `cancelled`.
[[nodiscard]] Task<Result<std::unique_ptr<Connection>>> dial(const Route* route, TlsContext tls,
                                                             Duration timeout);

/// The value of Proxy-Authorization. Empty if the proxy has no user name.
[[nodiscard]] std::string proxy_authorization(const Proxy& proxy);

/// Asks the proxy at the far end of `connection` for a tunnel to `server`.
[[nodiscard]] Task<Result<void>> open_tunnel(Connection* connection, Proxy proxy, HostPort server);

}  // namespace keelson::wire
