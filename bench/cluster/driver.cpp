#include "bench/cluster/driver.hpp"

#include <fmt/format.h>
#include <keelson/http.hpp>
#include <keelson/text.hpp>

#include <random>

#include "bench/common/dice.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view run_label = "keelson-bench/run";
constexpr std::size_t calls_at_once = 16;

/// The state of one `each`. Its workers share the runner's one thread.
struct Shift {
  Schedule schedule;
  const Driver::Job* job = nullptr;
  std::uint64_t next = schedule.first;
  std::atomic<std::uint64_t> done = 0;
  Gate over;
  Result<void> outcome;

  Task<Result<void>> work() {
    while (next < schedule.end()) {
      const std::uint64_t number = next++;
      if (const Duration wait = schedule.due(number) - now(); wait > Duration::zero()) {
        std::ignore = co_await over.wait_for(wait);
      }
      if (over.is_open()) break;
      auto result = co_await (*job)(number);
      ++done;
      if (result || !outcome) continue;
      outcome = std::move(result);
      over.open();
    }
    co_return Result<void>{};
  }
};

/// The server gives up on a large collection after a while, having deleted part of it.
Task<Result<void>> remove_with_retries(Client client, Kind kind, ListOptions which) {
  for (int attempt = 1;; ++attempt) {
    auto removed = co_await client.remove_all(kind, which, {.timeout = 2min});
    const bool passing = removed.is(Errc::timed_out) || removed.is(Errc::server_error) ||
                         removed.is(Errc::disconnected) || removed.is(Errc::unreachable);
    if (!passing || attempt == 10) co_return removed;
    if (auto slept = co_await sleep_for(1s); !slept) co_return slept;
  }
}

/// Whether the server refuses to stream a list of no Pods.
Task<Result<bool>> refuses_streaming(Executor executor, ClusterConfig cluster) {
  const auto transport = Transport::create(executor, cluster);
  if (!transport) co_return transport.error();
  HttpRequest request{.target = "/api/v1/namespaces/" + escape_url(cluster.default_namespace) +
                                "/pods?watch=1&sendInitialEvents=true&allowWatchBookmarks=true"
                                "&resourceVersionMatch=NotOlderThan&timeoutSeconds=2"
                                "&fieldSelector=metadata.name%3Dkeelson-bench"};
  const auto stream = co_await (*transport)->open(std::move(request));
  if (!stream) co_return stream.error();
  if (!(*stream)->head().ok()) co_return (*stream)->head().status != 403;
  // Over an old etcd, the refusal is the stream's first event.
  const auto first = co_await (*stream)->read();
  if (!first) co_return first.error();
  co_return first->find(R"("type":"ERROR")") != std::string_view::npos;
}

}  // namespace

Driver::Driver(const ClusterConfig& cluster)
    : client_(or_throw(Client::create(runner_.executor(), cluster,
                                      {.field_manager = "keelson-bench",
                                       .max_connections = calls_at_once,
                                       .log = Logger{LogFormat::text, LogLevel::error}}))),
      name_("keelson-bench-" + Dice{std::random_device{}()}.letters(6)) {
  call(client_.resolve(Kind{"v1", "Pod"}));
  if (call(refuses_streaming(runner_.executor(), cluster))) {
    note(
        "this cluster refuses streaming lists, so caches are filled by pages; they need the "
        "WatchList feature gate and etcd 3.5.13");
  }
}

Driver::~Driver() {
  try {
    clean_up();
  } catch (const std::exception& failure) {
    note(printable(failure.what()));
  }
}

Labels Driver::claim(const Kind& kind, const std::string& ns) {
  if (!claimed_.contains({kind, ns})) {
    // There is nothing to remove yet, but this shows that it will be allowed.
    call(client_.remove_all(kind, {.ns = ns, .labels = selector()}));
    claimed_.emplace(kind, ns);
  }
  return {{std::string{run_label}, name_}};
}

std::string Driver::selector() const { return fmt::format("{}={}", run_label, name_); }

void Driver::clean_up() {
  if (!claimed_.empty()) note("removing what was made");
  std::string left;
  for (const auto& [kind, ns] : std::exchange(claimed_, {})) {
    const auto removed =
        runner_.run(remove_with_retries(client_, kind, {.ns = ns, .labels = selector()}), 1h);
    if (!removed) left += "; " + removed.error().text();
  }
  if (!left.empty()) {
    throw Failure{
        fmt::format("objects labelled {} may be left in the cluster{}", selector(), left)};
  }
}

void Driver::each(std::string_view doing, const Schedule& schedule, const Job& job) const {
  std::optional<Progress> progress;
  if (!doing.empty()) progress.emplace(doing, schedule.events);
  Shift shift{schedule, &job};
  const testkit::Background running = runner_.start([&]() -> Task<Result<void>> {
    const TaskGroup workers;
    for (std::size_t hired = 0; hired < calls_at_once; ++hired) {
      workers.spawn(runner_.executor(), shift.work());
    }
    co_return co_await workers.join();
  });
  try {
    while (!testkit::eventually([&] { return running.done(); }, Progress::interval)) {
      throw_if_interrupted();
      if (progress) progress->reached(shift.done);
    }
  } catch (const Interrupted&) {
    shift.over.open();
    std::ignore = running.join();
    throw;
  }
  or_throw(running.join());
  or_throw(shift.outcome);
}

}  // namespace keelson::bench
