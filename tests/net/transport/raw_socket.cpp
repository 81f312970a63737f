#include "net/transport/raw_socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace keelson::transport_test {
namespace {

constexpr int stall_milliseconds = 90'000;

int checked_call(int result) {
  if (result < 0) throw std::system_error{errno, std::generic_category()};
  return result;
}

union LoopbackAddress {
  sockaddr_in inet;
  sockaddr any;
};

LoopbackAddress loopback_at(std::uint16_t port) {
  return {.inet = {.sin_family = AF_INET,
                   .sin_port = htons(port),
                   .sin_addr = {htonl(INADDR_LOOPBACK)},
                   .sin_zero = {}}};
}

bool input_within(int descriptor, int milliseconds) {
  pollfd wanted{descriptor, POLLIN, 0};
  return ::poll(&wanted, 1, milliseconds) > 0;
}

}  // namespace

RawSocket::RawSocket(int descriptor) : descriptor_(checked_call(descriptor)) {
  const int on = 1;
  ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

RawSocket RawSocket::listen(int backlog) {
  RawSocket socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const auto address = loopback_at(0);
  checked_call(::bind(socket.descriptor_, &address.any, sizeof address));
  checked_call(::listen(socket.descriptor_, backlog));
  return socket;
}

RawSocket RawSocket::connect(std::uint16_t port) {
  RawSocket socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const auto address = loopback_at(port);
  checked_call(::connect(socket.descriptor_, &address.any, sizeof address));
  return socket;
}

void RawSocket::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

std::uint16_t RawSocket::port() const {
  auto address = loopback_at(0);
  socklen_t size = sizeof address;
  checked_call(::getsockname(descriptor_, &address.any, &size));
  return ntohs(address.inet.sin_port);
}

std::string RawSocket::url(const std::string& scheme) const {
  return scheme + "://127.0.0.1:" + std::to_string(port());
}

RawSocket RawSocket::accept() const {
  if (!input_within(descriptor_, stall_milliseconds)) throw std::runtime_error{"nobody connected"};
  return RawSocket{::accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC)};
}

bool RawSocket::readable() const { return input_within(descriptor_, 0); }

void RawSocket::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::string RawSocket::read_some(std::size_t most) const {
  if (!input_within(descriptor_, stall_milliseconds)) throw std::runtime_error{"nothing arrived"};
  std::string bytes(most, '\0');
  const auto count = ::recv(descriptor_, bytes.data(), most, 0);
  bytes.resize(count > 0 ? static_cast<std::size_t>(count) : 0);
  return bytes;
}

std::string RawSocket::read(std::size_t count) const {
  std::string bytes;
  while (bytes.size() < count) {
    const std::string more = read_some(count - bytes.size());
    if (more.empty()) throw std::runtime_error{"the peer closed the connection"};
    bytes += more;
  }
  return bytes;
}

std::string RawSocket::read_until(std::string_view end) const {
  std::string bytes;
  while (!bytes.ends_with(end)) bytes += read(1);
  return bytes;
}

std::string RawSocket::read_to_end() const {
  std::string bytes;
  for (std::string more; !(more = read_some(65536)).empty();) bytes += more;
  return bytes;
}

void RawSocket::splice(const RawSocket& other) const {
  std::array<pollfd, 2> both{{{descriptor_, POLLIN, 0}, {other.descriptor_, POLLIN, 0}}};
  while (::poll(both.data(), both.size(), stall_milliseconds) > 0) {
    const bool ours = both[0].revents != 0;
    const std::string bytes = (ours ? *this : other).read_some(65536);
    if (bytes.empty()) return;
    (ours ? other : *this).write(bytes);
  }
}

}  // namespace keelson::transport_test
