#include "soak/soak.hpp"

#include <fstream>
#include <thread>
#include "support/paths.hpp"

namespace keelson::test::soak {
namespace {

/// A change that has not been dealt with this long after a fault has ended is lost.
constexpr std::chrono::minutes catch_up_limit{4};

TimePoint now() { return std::chrono::steady_clock::now(); }

}  // namespace

Soak::Soak(Pace chosen) : pace(chosen) {}

Soak::~Soak() {
  if (started_) std::ofstream{log_file()} << keelson.process().err();
}

std::filesystem::path Soak::log_file() { return keelson_program().replace_filename("soak.log"); }

void Soak::start() {
  keelson.start();
  started_ = true;
  drain();
}

void Soak::work_for(Duration period) {
  await("the time to pass", [end = now() + period] { return now() >= end; }, true);
}

void Soak::work_until(const std::string& what, const std::function<bool()>& condition) {
  await(what, condition, true);
}

Duration Soak::catch_up() {
  const TimePoint began = now();
  const std::size_t moves = workload.moves();
  work_until("the loops to catch up", [&] { return workload.verified() >= moves; });
  return now() - began;
}

void Soak::drain() {
  await("the loops to finish", [&] { return workload.verified() == workload.moves(); }, false);
  workload.check_all();
}

void Soak::observe() {
  const testkit::Process& process = keelson.process();
  if (!process.running()) {
    throw std::runtime_error{fmt::format("keelson exited with {}; its log is {}",
                                         process.wait().code, log_file().string())};
  }
  samples_.push_back(sample_process(process.pid()));
  workload.verify();
}

void Soak::await(const std::string& what, const std::function<bool()>& condition, bool moving) {
  const TimePoint deadline = now() + catch_up_limit;
  // It ends on a move, so that the next fault meets reconciles in flight.
  for (bool done = false; !done;) {
    std::this_thread::sleep_until(next_step_);
    next_step_ = now() + pace.step;
    observe();
    done = condition();
    if (!done && now() > deadline) {
      throw std::runtime_error{fmt::format("gave up waiting for {}; keelson's log is {}\n{}", what,
                                           log_file().string(), describe(workload.outstanding()))};
    }
    if (moving) workload.advance();
  }
}

}  // namespace keelson::test::soak
