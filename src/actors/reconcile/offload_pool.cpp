#include "actors/reconcile/offload_pool.hpp"

#include "net/async/coroutine.hpp"
#include "net/async/simulated_thread.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/thread_pool.hpp>

#include <atomic>

namespace keelson::detail {

namespace asio = boost::asio;

struct OffloadPool::Threads : asio::thread_pool {
  using thread_pool::thread_pool;
};

OffloadPool::OffloadPool(std::size_t threads) : threads_(threads) {}

OffloadPool::~OffloadPool() = default;

Task<Result<void>> OffloadPool::run(std::function<void()> work) {
  struct Job {
    std::atomic<bool> claimed = false;  // By a thread, or by the caller who gives up.
    Result<void> outcome;
    Gate done;
  };
  if (co_await is_cancelled()) co_return cancelled_error();
  if (SimulatedThread::active()) {
    work();
    co_return Result<void>{};
  }
  std::call_once(started_, [this] { pool_ = std::make_unique<Threads>(threads_); });
  const auto job = std::make_shared<Job>();
  const bool throwing = co_await asio::this_coro::throw_if_cancelled();
  co_await asio::this_coro::throw_if_cancelled(false);
  asio::post(*pool_, [job, &work] {
    if (job->claimed.exchange(true)) return;
    try {
      work();
    } catch (...) {
      job->outcome = error_from_exception(std::current_exception());
    }
    job->done.open();
  });
  const bool finished = (co_await job->done.wait()).has_value();
  const bool withdrawn = !finished && !job->claimed.exchange(true);
  if (!finished && !withdrawn) co_await wait_regardless(job->done);
  co_await asio::this_coro::throw_if_cancelled(throwing);
  co_return withdrawn ? cancelled_error() : job->outcome;
}

}  // namespace keelson::detail
