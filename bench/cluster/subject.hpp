#pragma once
#include <keelson/testkit/process.hpp>

#include "bench/common/usage.hpp"

namespace keelson::bench {

struct Program {
  testkit::Command command;
  /// It is ready once its log has all of these, each as often as it is listed.
  std::vector<std::string> ready_marks;
};

/// A program that is measured from outside, the same way whichever it is. Every call throws if it
/// has ended.
class Subject {
 public:
  /// Returns once it is ready and has come to rest.
  explicit Subject(const Program& program);

  [[nodiscard]] Duration cpu_time() const { return bench::cpu_time(pid()); }
  [[nodiscard]] std::uint64_t resident_bytes() const { return bench::resident_bytes(pid()); }
  [[nodiscard]] std::uint64_t peak_resident_bytes() const {
    return bench::peak_resident_bytes(pid());
  }
  [[nodiscard]] std::string end_of_log() const;
  void check_running() const;

  void pause() const;
  void resume() const;
  /// Waits until it has used next to no CPU for this long.
  void await_rest(Duration quiet = std::chrono::milliseconds{250}) const;

 private:
  [[nodiscard]] int pid() const;

  std::string name_;
  testkit::Process process_;
};

}  // namespace keelson::bench
