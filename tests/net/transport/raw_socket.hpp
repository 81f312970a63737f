#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace keelson::transport_test {

/// A blocking loopback socket, for playing a peer byte by byte. A call that stalls throws.
class RawSocket {
 public:
  static RawSocket listen(int backlog = 16);
  static RawSocket connect(std::uint16_t port);

  RawSocket(RawSocket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~RawSocket() { close(); }
  void close();

  std::uint16_t port() const;
  std::string url(const std::string& scheme = "http") const;
  RawSocket accept() const;
  /// Whether a connection, bytes or an end has arrived.
  bool readable() const;

  void write(std::string_view bytes) const;
  std::string read(std::size_t count) const;
  std::string read_until(std::string_view end = "\r\n\r\n") const;
  std::string read_to_end() const;
  /// Copies bytes both ways until either side closes.
  void splice(const RawSocket& other) const;

 private:
  explicit RawSocket(int descriptor);
  std::string read_some(std::size_t most) const;
  int descriptor_;
};

}  // namespace keelson::transport_test
