#pragma once
#include <keelson/result.hpp>

#include <utility>  // Boost 1.81's awaitable.hpp needs this and does not include it.

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/error.hpp>
#include <boost/system/system_error.hpp>

namespace keelson {

/// A coroutine. It starts only when awaited, so its parameters are values, never references.
///
/// Cancellation is Asio's own. Every call in this library that returns `Task<Result<T>>` reports it
/// as `Errc::cancelled`, and frees what it holds. In coroutines that the library starts (a
/// reconcile, a `TaskGroup` task) later calls then return `cancelled` too, rather than throw.
template <class T>
using Task = boost::asio::awaitable<T>;

using Executor = boost::asio::any_io_executor;

/// A new strand on the threads behind `executor`, even if that is itself a strand.
[[nodiscard]] Executor new_strand(const Executor& executor);

/// The error that a cancelled call returns.
[[nodiscard]] Error cancelled_error();

/// Runs `task`, turning the exception with which Asio unwinds a cancelled coroutine into a value.
template <class T>
Task<Result<T>> catch_cancellation(Task<Result<T>> task) {
  try {
    co_return co_await std::move(task);
  } catch (const boost::system::system_error& failure) {
    if (failure.code() != boost::asio::error::operation_aborted) throw;
  }
  co_return cancelled_error();
}

/// Whether the calling coroutine has been cancelled.
[[nodiscard]] Task<bool> is_cancelled();

/// Lets other work on this executor run. Errors: `cancelled`.
[[nodiscard]] Task<Result<void>> yield();

}  // namespace keelson
