#pragma once
#include <keelson/http_server.hpp>
#include "net/http/parser.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace keelson::wire {

/// Reads one request from bytes as they arrive, and holds it to its limits. It does no I/O.
class RequestReader {
 public:
  RequestReader(std::size_t max_header_bytes, std::size_t max_body_bytes);

  /// Takes what it can of `bytes`, and says how much that was. The rest must be offered again, and
  /// is shorter than the limit on headers unless the request is done. Errors: a `refusal`.
  [[nodiscard]] Result<std::size_t> feed(std::string_view bytes);

  /// True once, if the client awaits "100 Continue" before it sends the body.
  [[nodiscard]] bool take_expectation() { return std::exchange(expecting_, false); }
  [[nodiscard]] std::size_t body_bytes() const { return body_.size(); }
  [[nodiscard]] bool done() const { return parser_->done(); }

  [[nodiscard]] bool understands_chunks() const { return !parser_->head().http_1_0; }
  [[nodiscard]] bool keeps_alive() const {
    return parser_->head().keep_alive && understands_chunks();
  }
  /// The request, once it is done, with nothing about its peer.
  [[nodiscard]] ServerRequest release();

 private:
  [[nodiscard]] Result<std::size_t> feed_head(std::string_view bytes);
  [[nodiscard]] Result<std::size_t> feed_body(std::string_view bytes);

  std::size_t max_body_bytes_;
  std::unique_ptr<MessageParser> parser_;
  std::string body_;
  bool expecting_ = false;
};

}  // namespace keelson::wire
