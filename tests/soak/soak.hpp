#pragma once
#include "soak/footprint.hpp"
#include "soak/installation.hpp"
#include "soak/workload.hpp"

namespace keelson::test::soak {

struct Pace {
  std::size_t population = 0;
  Duration step{};   ///< Between two moves of the workload.
  Duration fault{};  ///< How long each fault lasts, and the calm after the loops have caught up.
};

/// keelson at work. Whatever finds a change lost or the process gone throws.
class Soak {
 public:
  /// Creates the first tenants, but does not start keelson.
  explicit Soak(Pace chosen);
  Soak(const Soak&) = delete;
  Soak& operator=(const Soak&) = delete;
  /// Leaves keelson's log in `log_file()`.
  ~Soak();

  [[nodiscard]] static std::filesystem::path log_file();

  /// Starts keelson, and waits until it has dealt with the first tenants.
  void start();
  /// Keeps the workload going.
  void work_for(Duration period);
  void work_until(const std::string& what, const std::function<bool()>& condition);
  /// Works until every move made so far has been verified, and returns how long that took.
  Duration catch_up();
  /// Makes no more moves, and waits until every tenant is right.
  void drain();

  /// What the process has held since this was last called.
  Footprint take_footprint() { return footprint_of(std::exchange(samples_, {})); }

  const Pace pace;
  Surroundings world;
  Installation keelson{world};
  Workload workload{world, pace.population};

 private:
  void observe();
  void await(const std::string& what, const std::function<bool()>& condition, bool moving);

  bool started_ = false;
  TimePoint next_step_;
  std::vector<Sample> samples_;
};

}  // namespace keelson::test::soak
