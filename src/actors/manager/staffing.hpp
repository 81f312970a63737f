#pragma once
#include <keelson/time.hpp>

#include <cstddef>

namespace keelson::detail {

/// What the threads did since they were last looked at.
struct Load {
  std::size_t threads = 1;  ///< At work now.
  double cpus = 0;          ///< CPU time over wall time.
  bool stalled = false;     ///< A handler waited all that while for a thread.
};

/// Decides how many threads should be at work. Asio wakes an idle thread for nearly every handler,
/// which costs a lightly loaded process a fifth of its CPU, so threads that are not needed rest.
class Staffing {
 public:
  explicit Staffing(std::size_t most) : most_(most) {}
  [[nodiscard]] std::size_t wanted(const Load& load, TimePoint now);

 private:
  std::size_t most_;
  TimePoint keep_until_;
  TimePoint next_trial_;
};

}  // namespace keelson::detail
