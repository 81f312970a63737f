#include <keelson/task.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <typeinfo>

namespace keelson {
namespace {

namespace asio = boost::asio;

/// `Executor::target` does not check the type in Boost 1.81.
template <class Target>
const Target* target_of(const Executor& executor) {
  return executor.target_type() == typeid(Target) ? executor.target<Target>() : nullptr;
}

Task<Result<void>> take_turn() {
  co_await asio::post(asio::use_awaitable);
  const auto state = co_await asio::this_coro::cancellation_state;
  if (state.cancelled() != asio::cancellation_type::none) co_return cancelled_error();
  co_return Result<void>{};
}

}  // namespace

Executor new_strand(const Executor& executor) {
  // A strand of the concrete executor fits inside `Executor`; any other costs an allocation a copy.
  using Plain = asio::io_context::executor_type;
  if (const auto* plain = target_of<Plain>(executor)) return asio::make_strand(*plain);
  if (const auto* strand = target_of<asio::strand<Plain>>(executor)) {
    return asio::make_strand(strand->get_inner_executor());
  }
  if (const auto* strand = target_of<asio::strand<Executor>>(executor)) {
    return new_strand(strand->get_inner_executor());
  }
  return asio::make_strand(executor);
}

Error cancelled_error() { return {Errc::cancelled, "cancelled"}; }

Task<bool> is_cancelled() {
  const auto state = co_await asio::this_coro::cancellation_state;
  co_return state.cancelled() != asio::cancellation_type::none;
}

Task<Result<void>> yield() { return catch_cancellation(take_turn()); }

}  // namespace keelson
