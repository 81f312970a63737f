#pragma once
#include <keelson/http.hpp>
#include "net/http/connection.hpp"

namespace keelson::wire {

/// Shakes hands on a new connection with the target and headers of `request_head`, a GET as
/// `format_request` writes it. A refusal is a stream too: see `WebSocketStream::head`.
/// `deadline` guards the connection meanwhile, and must outlive the call.
///
/// Errors: `disconnected`, `malformed`, `timed_out`, `cancelled`.
[[nodiscard]] Task<Result<std::unique_ptr<WebSocketStream>>> open_websocket(
    std::unique_ptr<Connection> connection, std::string request_head, Deadline* deadline);

}  // namespace keelson::wire
