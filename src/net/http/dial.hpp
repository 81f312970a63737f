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
};

/// Resolves, connects, tunnels and shakes hands. `route` must outlive the call.
///
/// Errors: `unreachable`, `timed_out` once `timeout` has passed, `cancelled`.
[[nodiscard]] Task<Result<std::unique_ptr<Connection>>> dial(const Route* route, TlsContext tls,
                                                             Duration timeout);

/// Asks the proxy at the far end of `connection` for a tunnel to `server`.
[[nodiscard]] Task<Result<void>> open_tunnel(Connection* connection, Proxy proxy, HostPort server);

}  // namespace keelson::wire
