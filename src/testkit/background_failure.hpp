#pragma once
#include <string>

namespace keelson::testkit {

/// A failure on another thread, which a test's own thread is to throw. Threads: any.
class BackgroundFailure {
 public:
  BackgroundFailure();
  BackgroundFailure(const BackgroundFailure&) = delete;
  BackgroundFailure& operator=(const BackgroundFailure&) = delete;
  ~BackgroundFailure();

  void add(const std::string& line);
  /// Each throws `std::runtime_error` with the lines that have not been thrown yet, if any.
  void throw_own();
  static void throw_any();

 private:
  std::string lines_;
};

}  // namespace keelson::testkit
