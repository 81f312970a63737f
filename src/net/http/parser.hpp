#pragma once
#include <keelson/http.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace keelson::wire {

/// A request's or a response's first line and headers.
struct MessageHead {
  std::optional<Method> method;  ///< Unset in a response, and for a method that we do not know.
  std::string target;
  int status = 0;
  bool http_1_0 = false;
  Headers headers;
  std::optional<std::uint64_t> content_length;
  bool keep_alive = false;
};

/// A `malformed` error, with `http_status` set to what a server should answer.
[[nodiscard]] Error refusal(int status, std::string why);

/// Parses one HTTP/1 message from bytes as they arrive. It does no I/O.
class MessageParser {
 public:
  enum class Expect : std::uint8_t { request, response, response_without_body };
  [[nodiscard]] static std::unique_ptr<MessageParser> create(Expect expect,
                                                             std::size_t max_header_bytes);

  MessageParser() = default;
  MessageParser(const MessageParser&) = delete;
  MessageParser& operator=(const MessageParser&) = delete;
  virtual ~MessageParser() = default;

  /// Takes what it can of `bytes`, appends any of the body to `body`, and says how much it took.
  /// The rest must be offered again. It pauses once at the end of the head.
  ///
  /// Errors: a `refusal`.
  [[nodiscard]] virtual Result<std::size_t> feed(std::string_view bytes, std::string& body) = 0;

  [[nodiscard]] virtual bool has_head() const = 0;
  [[nodiscard]] virtual MessageHead& head() = 0;
  [[nodiscard]] virtual bool done() const = 0;
  /// Whether only the closing of the connection marks the end of this body.
  [[nodiscard]] virtual bool ends_at_close() const = 0;
};

}  // namespace keelson::wire
