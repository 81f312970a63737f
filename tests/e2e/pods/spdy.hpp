#pragma once
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

#include <cstdint>
#include <string>

namespace keelson::test {

/// As much of a SPDY/3.1 server as the API server's remote commands need. It reads no header
/// block: the client opens its streams in a known order. Calls block, and throw at a hang-up.
template <class Socket>
class SpdyServer {
 public:
  struct Frame {
    std::uint32_t stream = 0;
    bool opens = false;
    bool ends = false;
    std::string data;
  };

  explicit SpdyServer(Socket& socket) : socket_(&socket) {}

  /// The next frame that opens a stream, which it accepts, or carries data.
  Frame read() {
    while (true) {
      const std::uint32_t first = number_in(take(4));
      const std::uint32_t second = number_in(take(4));
      std::string body = take(second & 0xffffffU);
      if ((first & control) == 0) return {first, false, (second >> 24U & 1U) != 0, std::move(body)};
      if (first == (control | ping)) send(first, 0, body);
      if (first != (control | syn_stream)) continue;
      // No headers, in zlib's stored form: a count of zero, and a block that flushes it.
      const std::string no_headers{"\x78\x01\0\4\0\xfb\xff\0\0\0\0\0\0\0\xff\xff", 16};
      send(control | syn_reply, 0,
           body.substr(0, 4) + no_headers.substr(std::exchange(replied_, true) ? 2 : 0));
      return {.stream = number_in(body), .opens = true};
    }
  }

  void write(std::uint32_t stream, const std::string& data) { send(stream, 0, data); }
  void finish(std::uint32_t stream) { send(stream, 1, ""); }

 private:
  static constexpr std::uint32_t control = 0x8000'0000;
  static constexpr std::uint32_t syn_stream = 0x3'0001;
  static constexpr std::uint32_t syn_reply = 0x3'0002;
  static constexpr std::uint32_t ping = 0x3'0006;

  static std::uint32_t number_in(const std::string& bytes) {
    std::uint32_t number = 0;
    for (const unsigned char byte : bytes.substr(0, 4)) number = number << 8U | byte;
    return number;
  }

  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    boost::asio::read(*socket_, boost::asio::buffer(bytes));
    return bytes;
  }

  void send(std::uint32_t first, std::uint32_t flags, const std::string& body) {
    std::string frame;
    for (const std::uint32_t word :
         {first, flags << 24U | static_cast<std::uint32_t>(body.size())}) {
      for (const unsigned shift : {24U, 16U, 8U, 0U}) frame += static_cast<char>(word >> shift);
    }
    boost::asio::write(*socket_, boost::asio::buffer(frame + body));
  }

  Socket* socket_;
  bool replied_ = false;
};

}  // namespace keelson::test
