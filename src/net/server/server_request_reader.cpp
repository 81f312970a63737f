#include "net/server/server_request_reader.hpp"
#include <keelson/text.hpp>
#include "net/http/message.hpp"

namespace keelson::wire {
namespace {

Result<void> check_head(const MessageHead& head) {
  if (!head.method) return refusal(501, "unknown method");
  // Beast would take any other coding to mean no body, and the body for the next request.
  for (const auto& [name, value] : head.headers) {
    if (same_ignoring_case(name, "Transfer-Encoding") && !same_ignoring_case(value, "chunked")) {
      return refusal(501, "unknown transfer encoding");
    }
  }
  return {};
}

}  // namespace

RequestReader::RequestReader(std::size_t max_header_bytes, std::size_t max_body_bytes)
    : max_body_bytes_(max_body_bytes),
      parser_(MessageParser::create(MessageParser::Expect::request, max_header_bytes)) {}

Result<std::size_t> RequestReader::feed(std::string_view bytes) {
  if (parser_->has_head()) return feed_body(bytes);
  auto head = feed_head(bytes);
  if (!head || !parser_->has_head()) return head;
  auto body = feed_body(bytes.substr(*head));
  if (!body) return body;
  return *head + *body;
}

Result<std::size_t> RequestReader::feed_head(std::string_view bytes) {
  auto taken = parser_->feed(bytes, body_);
  if (!taken || !parser_->has_head()) return taken;
  const MessageHead& head = parser_->head();
  if (auto checked = check_head(head); !checked) return checked.error();
  expecting_ = !head.http_1_0 && find_header(head.headers, "Expect");
  return taken;
}

Result<std::size_t> RequestReader::feed_body(std::string_view bytes) {
  auto taken = parser_->feed(bytes, body_);
  if (parser_->head().content_length.value_or(body_.size()) > max_body_bytes_) {
    return refusal(413, "the body is " + larger_than(max_body_bytes_));
  }
  return taken;
}

ServerRequest RequestReader::release() {
  MessageHead& head = parser_->head();
  return {.method = head.method.value_or(Method::get),
          .target = std::move(head.target),
          .headers = std::move(head.headers),
          .body = std::move(body_)};
}

}  // namespace keelson::wire
