#pragma once
#include <keelson/sync.hpp>

#include <exception>

namespace keelson::detail {

/// Waits for `gate` whether or not the caller is cancelled, and leaves that state as it was.
/// The caller must have turned off `throw_if_cancelled`.
[[nodiscard]] Task<void> wait_regardless(Gate gate);

/// Yields until a message that has just arrived can have passed from socket to reconciler, which
/// takes several turns: for work that nothing waits for. Errors: `cancelled`.
[[nodiscard]] Task<Result<void>> give_way();

/// What an exception stands for: `cancelled` for Asio's unwinding, otherwise `failed`.
[[nodiscard]] Error error_from_exception(const std::exception_ptr& exception);

}  // namespace keelson::detail
