#include "actors/manager/process.hpp"
#include <keelson/manager.hpp>
#include <keelson/sync.hpp>
#include "actors/manager/crew.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include <malloc.h>

#include <csignal>
#include <cstdlib>

namespace keelson {
namespace {

namespace asio = boost::asio;

[[noreturn]] void quit_now(const Logger& log, std::string_view why) {
  log.error(why);
  std::_Exit(1);
}

/// glibc keeps every page that it has ever used, so each burst of connections after an outage would
/// leave the process a little larger.
class HeapTrimmer {
 public:
  void trim_if_due(TimePoint now) {
    if (now - last_ < std::chrono::minutes{1}) return;
    last_ = now;
#ifdef __GLIBC__
    ::malloc_trim(0);
#endif
  }

 private:
  TimePoint last_ = std::chrono::steady_clock::now();
};

/// Answers signals on the main thread, which runs no coroutine. So the process can be ended even
/// when every other thread is blocked.
class SignalHandler {
 public:
  SignalHandler(const Manager& manager, const RunOptions& options)
      : manager_(&manager), options_(&options) {
    if (options.on_hangup) signals_.add(SIGHUP);
    listen();
  }

  void serve_until_closed(detail::Crew& crew) {
    while (io_.run_one_for(detail::Crew::review_period), !io_.stopped()) {
      crew.review();
      heap_.trim_if_due(std::chrono::steady_clock::now());
      const Duration limit = manager_->options().grace_period + detail::last_words;
      if (stopped_at_ && std::chrono::steady_clock::now() - *stopped_at_ > limit) {
        quit_now(manager_->options().log,
                 "exiting with work that would not stop; the Lease is left to expire");
      }
      // A manager that lost its Lease is stopping too, and must not linger.
      if (!stopped_at_ && manager_->stopping()) stopped_at_ = std::chrono::steady_clock::now();
    }
  }

  void close() { io_.stop(); }

 private:
  void listen() {
    signals_.async_wait([this](const boost::system::error_code& aborted, int number) {
      if (aborted) return;
      if (number == SIGHUP) {
        options_->on_hangup();
      } else if (std::exchange(signalled_, true)) {
        quit_now(manager_->options().log, "exiting at once on a second signal");
      } else {
        manager_->stop();
      }
      listen();
    });
  }

  const Manager* manager_;
  const RunOptions* options_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  HeapTrimmer heap_;
  bool signalled_ = false;
  std::optional<TimePoint> stopped_at_;
};

}  // namespace

int run_until_signal(const Manager& manager, const RunOptions& options) {
  const std::size_t count = options.threads > 0 ? options.threads : usable_cpus();
  SignalHandler signals{manager, options};
  asio::io_context io{static_cast<int>(count)};
  Result<void> outcome;
  TaskGroup{}.spawn(new_strand(io.get_executor()), [&]() -> Task<Result<void>> {
    outcome = co_await manager.run();
    signals.close();
    co_return Result<void>{};
  });
  {
    detail::Crew crew{io, count};
    signals.serve_until_closed(crew);
  }
  if (outcome) return 0;
  if (outcome.is(Errc::bad_input)) return exit_with(outcome.error());
  manager.options().log.error("the manager stopped", {{"error", outcome.error().text()}});
  return 1;
}

}  // namespace keelson
