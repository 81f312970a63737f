#include "actors/manager/process.hpp"
#include <keelson/manager.hpp>
#include <keelson/sync.hpp>
#include "actors/manager/manager_state.hpp"
#include "actors/manager/memory_warning.hpp"
#include "net/telemetry/stderr_writer.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <thread>
#include <vector>

namespace keelson {
namespace {

namespace asio = boost::asio;

/// The log gets a second to take the reason: any sink may block, and the exit must not.
[[noreturn]] void quit_now(const Logger& log, std::string_view why) {
  try {
    std::thread{[&log, why] {
      log.error(why);
      detail::StderrWriter::instance().flush();
      std::_Exit(1);
    }}.detach();
  } catch (const std::system_error&) {
    std::_Exit(1);
  }
  std::this_thread::sleep_for(std::chrono::seconds{1});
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

/// Each watch takes a descriptor, and the usual soft limit of 1,024 is there only for `select`.
void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// Answers signals on the main thread, which runs no coroutine. So the process can be ended even
/// when every other thread is blocked.
class SignalHandler {
 public:
  SignalHandler(const Manager& manager, const RunOptions& options)
      : manager_(&manager),
        options_(&options),
        memory_(manager.options().log, manager.options().metrics) {
    if (options.on_hangup) signals_.add(SIGHUP);
    listen();
  }

  void serve_until_closed() {
    while (io_.run_one_for(look_at_memory()), !io_.stopped()) {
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
  /// Gives how long to wait for a signal.
  Duration look_at_memory() {
    const TimePoint now = std::chrono::steady_clock::now();
    if (now >= next_look_) {
      const Cache& cache = detail::ManagerAccess::state(*manager_).cache;
      next_look_ = now + memory_.look(detail::own_memory(), cache.status());
    }
    return std::min<Duration>(next_look_ - now, std::chrono::seconds{1});
  }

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
  detail::MemoryWarning memory_;
  TimePoint next_look_;
  bool signalled_ = false;
  std::optional<TimePoint> stopped_at_;
};

/// As many as the system gives, up to `count`. Throws if it gives none.
std::vector<std::jthread> start_threads(asio::io_context& io, std::size_t count,
                                        const Logger& log) {
  std::vector<std::jthread> threads;
  try {
    while (threads.size() < count) threads.emplace_back([&io] { io.run(); });
  } catch (const std::system_error& refusal) {
    if (threads.empty()) throw;
    log.warning("running on fewer threads",
                {{"threads", std::to_string(threads.size())}, {"error", refusal.what()}});
  }
  return threads;
}

Result<void> run_on_threads(const Manager& manager, const RunOptions& options) {
  const std::size_t count = options.threads > 0 ? options.threads : usable_cpus();
  raise_descriptor_limit();
  SignalHandler signals{manager, options};
  asio::io_context io{static_cast<int>(count)};
  Result<void> outcome;
  TaskGroup{}.spawn(new_strand(io.get_executor()), [&]() -> Task<Result<void>> {
    outcome = co_await manager.run();
    signals.close();
    co_return Result<void>{};
  });
  {
    const auto threads = start_threads(io, count, manager.options().log);
    signals.serve_until_closed();
  }
  return outcome;
}

}  // namespace

int run_until_signal(const Manager& manager, const RunOptions& options) {
  const Result<void> outcome = run_on_threads(manager, options);
  if (outcome) return 0;
  if (outcome.is(Errc::bad_input)) return exit_with(outcome.error());
  manager.options().log.error("the manager stopped", {{"error", outcome.error().text()}});
  return 1;
}

}  // namespace keelson
