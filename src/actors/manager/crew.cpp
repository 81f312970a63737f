#include "actors/manager/crew.hpp"

#include <boost/asio/post.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

/// Throwing from a handler is the only way to make one thread, and not all, leave `run`.
struct Dismissed : std::exception {};

}  // namespace

Crew::Crew(boost::asio::io_context& io, std::size_t most)
    : io_(&io), staffing_(most), first_([&io] { io.run(); }) {}

std::size_t Crew::size() const {
  const auto at_work = [](const Extra& extra) { return !extra.gone; };
  return 1 + static_cast<std::size_t>(std::ranges::count_if(extras_, at_work));
}

void Crew::review() {
  const TimePoint now = std::chrono::steady_clock::now();
  if (now - reviewed_ < review_period) return;
  const std::chrono::duration<double> wall = now - std::exchange(reviewed_, now);
  const std::clock_t cpu = std::clock();
  const auto used = static_cast<double>(cpu - std::exchange(cpu_at_review_, cpu)) / CLOCKS_PER_SEC;
  const bool stalled = probe_waits_.exchange(true);
  if (!stalled) boost::asio::post(*io_, [this] { probe_waits_ = false; });

  extras_.remove_if([](const Extra& extra) { return extra.gone.load(); });
  const Load load{.threads = size(), .cpus = used / wall.count(), .stalled = stalled};
  const std::size_t wanted = staffing_.wanted(load, now);
  for (std::size_t count = load.threads; count < wanted; ++count) hire();
  if (wanted < load.threads) dismiss_one();
}

void Crew::hire() {
  Extra& extra = extras_.emplace_back();
  try {
    extra.thread = std::jthread{[this, &extra] {
      try {
        io_->run();
      } catch (const Dismissed&) {  // NOLINT(bugprone-empty-catch)
      }
      extra.gone = true;
    }};
  } catch (const std::system_error&) {
    extra.gone = true;  // The system has no thread to give, so those at work carry on.
  }
}

void Crew::dismiss_one() {
  if (dismissal_waits_.exchange(true)) return;
  // The first thread stays: the cache lives in its share of the heap.
  boost::asio::post(*io_, [this, first = first_.get_id()] {
    dismissal_waits_ = false;
    if (std::this_thread::get_id() != first) throw Dismissed{};
  });
}

}  // namespace keelson::detail
