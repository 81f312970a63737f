#include <keelson/testkit/eventually.hpp>

#include "testkit/background_failure.hpp"

#include <algorithm>
#include <thread>

namespace keelson::testkit {

bool eventually(const std::function<bool()>& condition, Duration limit) {
  using namespace std::chrono_literals;
  const TimePoint start = std::chrono::steady_clock::now();
  for (;;) {
    const Duration waited = std::chrono::steady_clock::now() - start;
    BackgroundFailure::throw_any();
    if (condition()) return true;
    if (waited >= limit) return false;
    // Quick conditions are seen at once, and slow or costly ones are not hammered.
    std::this_thread::sleep_for(std::clamp<Duration>(waited / 4, 200us, 250ms));
  }
}

bool consistently(const std::function<bool()>& condition, Duration period) {
  return !eventually([&] { return !condition(); }, period);
}

}  // namespace keelson::testkit
