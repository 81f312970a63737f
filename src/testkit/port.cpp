#include <keelson/testkit/port.hpp>

#include <netinet/in.h>
#include <sys/socket.h>

#include <bit>
#include <random>
#include <stdexcept>

#include "testkit/descriptor.hpp"

namespace keelson::testkit {
namespace {

/// A socket bound to the port, or null if that is taken.
std::shared_ptr<Descriptor> bind_loopback(int type, std::uint16_t port) {
  auto socket =
      std::make_shared<Descriptor>(::socket(AF_INET, type | SOCK_CLOEXEC, 0), "opening a socket");
  const auto address = std::bit_cast<sockaddr>(sockaddr_in{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}});
  return ::bind(socket->get(), &address, sizeof address) == 0 ? socket : nullptr;
}

}  // namespace

ReservedPort::ReservedPort() {
  std::random_device random;
  // Below the range from which Linux gives ports to outgoing connections.
  std::uniform_int_distribution<std::uint16_t> candidates{20000, 32000};
  for (int attempt = 0; attempt < 1000; ++attempt) {
    number_ = candidates(random);
    // Holding the UDP port of the same number is the claim that other processes respect.
    claim_ = bind_loopback(SOCK_DGRAM, number_);
    if (claim_ && bind_loopback(SOCK_STREAM, number_)) return;
  }
  throw std::runtime_error{"found no free port on 127.0.0.1"};
}

std::string ReservedPort::address() const { return "127.0.0.1:" + std::to_string(number_); }

}  // namespace keelson::testkit
