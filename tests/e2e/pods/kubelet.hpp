#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace keelson::test {

/// Stands behind the real API server where a kubelet would, on loopback, and runs no container.
///
/// | Asked for | It |
/// |---|---|
/// | exec `args ...` | prints each argument in brackets |
/// | exec `cat`, or attach | prints its input |
/// | exec `exit N` | prints "out" and "err" on those streams, and exits with N |
/// | exec `size` | prints the terminal's first size |
/// | exec `sleep` | never ends |
/// | exec `crash` | hangs up |
/// | any other exec | fails to start it |
/// | a log | gives what `write_log` was given, and if followed, the rest until `end_log` |
/// | port 80 | sends back one message and closes; any other port refuses |
class StandInKubelet {
 public:
  StandInKubelet();
  StandInKubelet(const StandInKubelet&) = delete;
  StandInKubelet& operator=(const StandInKubelet&) = delete;
  ~StandInKubelet();

  [[nodiscard]] std::uint16_t port() const;
  /// The target of the latest request.
  [[nodiscard]] std::string last_request() const;

  void start_log(std::string text) const;
  void write_log(const std::string& text) const;
  void end_log() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::test
