#pragma once
#include <keelson/clock.hpp>

#include <cstdint>

namespace keelson::detail {

/// While this lives, what the runtime does on this thread can be replayed: `clock` stands in for
/// real time too, jitter follows from `seed`, and offloaded work is done on the spot.
class SimulatedThread {
 public:
  SimulatedThread(std::shared_ptr<Clock> clock, std::uint32_t seed);
  SimulatedThread(const SimulatedThread&) = delete;
  SimulatedThread& operator=(const SimulatedThread&) = delete;
  ~SimulatedThread();

  [[nodiscard]] static bool active();

 private:
  std::shared_ptr<Clock> clock_;
};

}  // namespace keelson::detail
