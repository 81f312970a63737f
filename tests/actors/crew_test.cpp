#include "actors/manager/crew.hpp"
#include <boost/asio/executor_work_guard.hpp>
#include <keelson/testkit/eventually.hpp>
#include "support/check.hpp"

#include <future>

namespace keelson::test {
namespace {

using detail::Staffing;
using namespace std::chrono_literals;

TEST_CASE("threads are added under load, and rest once it has passed", "[crew]") {
  Staffing staffing{6};
  TimePoint now{1h};
  CHECK(staffing.wanted({.threads = 1, .cpus = 0}, now) == 1);
  CHECK(staffing.wanted({.threads = 1, .cpus = 0.9}, now) == 1);
  CHECK(staffing.wanted({.threads = 1, .cpus = 0.98}, now) == 2);
  CHECK(staffing.wanted({.threads = 2, .cpus = 1.9}, now) == 4);
  CHECK(staffing.wanted({.threads = 4, .cpus = 3.9}, now) == 6);
  CHECK(staffing.wanted({.threads = 6, .cpus = 4.5}, now += 5s) == 6);
  CHECK(staffing.wanted({.threads = 6, .cpus = 0}, now += 100ms) == 6);
  CHECK(staffing.wanted({.threads = 6, .cpus = 1}, now += 200ms) == 5);
  CHECK(staffing.wanted({.threads = 2, .cpus = 1.5}, now += 5s) == 2);
  CHECK(staffing.wanted({.threads = 2, .cpus = 0.3}, now += 5s) == 1);
  CHECK(staffing.wanted({.threads = 1, .cpus = 1}, now += 100ms) == 2);
}

TEST_CASE("a thread that does not help is tried again only later", "[crew]") {
  Staffing staffing{8};
  TimePoint now{1h};
  CHECK(staffing.wanted({.threads = 1, .cpus = 1}, now) == 2);
  CHECK(staffing.wanted({.threads = 2, .cpus = 1.2}, now += 200ms) == 2);
  CHECK(staffing.wanted({.threads = 2, .cpus = 1.2}, now += 100ms) == 1);
  CHECK(staffing.wanted({.threads = 1, .cpus = 1}, now += 2s) == 1);
  CHECK(staffing.wanted({.threads = 1, .cpus = 1}, now += 1s) == 2);
}

TEST_CASE("threads added for a stall stay though they use no CPU", "[crew]") {
  Staffing staffing{2};
  const TimePoint now{1h};
  CHECK(staffing.wanted({.threads = 1, .stalled = true}, now) == 2);
  CHECK(staffing.wanted({.threads = 2, .cpus = 0.9}, now + 1s) == 2);
  CHECK(staffing.wanted({.threads = 2}, now + 29s) == 2);
  CHECK(staffing.wanted({.threads = 2}, now + 30s) == 1);
  CHECK(Staffing{1}.wanted({.threads = 1, .stalled = true}, now) == 1);
}

TEST_CASE("a handler that blocks its thread does not hold up the rest", "[crew]") {
  boost::asio::io_context io;
  std::promise<void> unblocked;
  std::atomic<bool> done = false;
  boost::asio::post(io, [&] { unblocked.get_future().wait(); });
  boost::asio::post(io, [&] {
    done = true;
    unblocked.set_value();
  });
  detail::Crew crew{io, 2};
  CHECK(testkit::eventually([&] { return crew.review(), done.load(); }));
}

}  // namespace
}  // namespace keelson::test
