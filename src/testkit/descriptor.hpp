#pragma once
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace keelson::testkit {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Takes the result of a system call, and throws if that failed.
  Descriptor(int result, const char* doing) : number_(result) {
    if (result < 0) throw std::system_error{errno, std::generic_category(), doing};
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace keelson::testkit
