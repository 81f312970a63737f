#pragma once
#include <cstdint>
#include <memory>
#include <string>

namespace keelson::test::soak {

/// A TCP proxy on loopback that can misbehave as a load balancer does. The kernel goes on
/// acknowledging for it, so TCP keep-alive notices nothing.
class Relay {
 public:
  explicit Relay(std::uint16_t server_port);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// "127.0.0.1:PORT".
  [[nodiscard]] std::string address() const;

  /// Passes nothing on, not even a close, until `resume`.
  void stall() const;
  void resume() const;
  /// The present connections stay open, and never carry another byte.
  void forget_connections() const;
  void close_connections() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::test::soak
