#pragma once
#include <keelson/detail/compiler.hpp>

#include <cstdint>
#include <memory>
#include <string>

namespace keelson::testkit {

class Descriptor;

/// A free TCP port on loopback, for a server that must be told its port or come back on the same
/// one. No other `ReservedPort` on the machine and no outgoing connection takes it meanwhile.
class ReservedPort {
 public:
  ReservedPort();

  [[nodiscard]] std::uint16_t number() const { return number_; }
  /// "127.0.0.1:PORT".
  [[nodiscard]] std::string address() const;

 private:
  std::uint16_t number_ = 0;
  std::shared_ptr<Descriptor> claim_;
};

}  // namespace keelson::testkit
