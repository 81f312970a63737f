#include "net/http/parser.hpp"
#include <keelson/text.hpp>
#include "net/http/message.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>

#include <limits>

namespace keelson::wire {
namespace {

namespace http = boost::beast::http;

/// Beast's parser with nothing between it and our own types: no `fields`, no body reader.
template <bool IsRequest>
class BeastParser final : public MessageParser, private http::basic_parser<IsRequest> {
  using Text = boost::beast::string_view;
  using Code = boost::system::error_code;
  using Length = boost::optional<std::uint64_t>;

 public:
  BeastParser(std::size_t max_header_bytes, bool skip_body) : max_header_bytes_(max_header_bytes) {
    this->header_limit(static_cast<std::uint32_t>(max_header_bytes));
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
    this->skip(skip_body);
    head_.headers.reserve(8);
  }

  Result<std::size_t> feed(std::string_view bytes, std::string& body) override {
    body_ = &body;
    const bool had_head = has_head_;
    // Beast counts each piece of a head by itself, so one that trickles in could be of any length.
    const std::size_t room = max_header_bytes_ - head_bytes_;
    if (!had_head) bytes = bytes.substr(0, room);
    std::size_t taken = 0;
    while (taken < bytes.size() && !this->is_done() && had_head == has_head_) {
      Code failed;
      taken += this->put(boost::asio::const_buffer{bytes.data(), bytes.size()} + taken, failed);
      if (failed == http::error::need_more) break;
      if (failed == http::error::header_limit) return long_header();
      if (failed) return refusal(400, "not valid HTTP: " + failed.message());
    }
    if (!has_head_) head_bytes_ += taken;
    // After the head, what is left over is the start of a chunk's header or of the trailers.
    const bool overlong = had_head ? !this->is_done() && bytes.size() - taken >= max_header_bytes_
                                   : !has_head_ && bytes.size() == room;
    if (overlong) return long_header();
    if (has_head_ && !had_head) {
      head_.keep_alive = this->keep_alive();
      if (const auto length = this->content_length()) head_.content_length = *length;
    }
    return taken;
  }

  [[nodiscard]] bool has_head() const override { return has_head_; }
  [[nodiscard]] MessageHead& head() override { return head_; }
  [[nodiscard]] bool done() const override { return this->is_done(); }
  [[nodiscard]] bool ends_at_close() const override { return has_head_ && this->need_eof(); }

 private:
  [[nodiscard]] Error long_header() const {
    return refusal(431, "the header is " + larger_than(max_header_bytes_));
  }

  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                       Code& /*failed*/) override {
    head_.method = parse_method(method);
    head_.target.assign(target.data(), target.size());
    head_.http_1_0 = version < 11;
  }
  void on_response_impl(int status, Text /*reason*/, int /*version*/, Code& /*failed*/) override {
    head_.status = status;
  }
  void on_field_impl(http::field /*known*/, Text name, Text value, Code& /*failed*/) override {
    if (!has_head_) head_.headers.push_back({std::string{name}, std::string{value}});
  }
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(http::field /*known*/, Text /*name*/, Text /*value*/,
                             Code& /*failed*/) override {}
#endif
  void on_header_impl(Code& /*failed*/) override { has_head_ = true; }
  void on_body_init_impl(const Length& /*length*/, Code& /*failed*/) override {}
  std::size_t on_body_impl(Text bytes, Code& /*failed*/) override {
    body_->append(bytes.data(), bytes.size());
    return bytes.size();
  }
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/,
                            Code& /*failed*/) override {}
  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text bytes, Code& failed) override {
    return on_body_impl(bytes, failed);
  }
  void on_finish_impl(Code& /*failed*/) override {}

  std::size_t max_header_bytes_;
  std::size_t head_bytes_ = 0;
  MessageHead head_;
  bool has_head_ = false;
  std::string* body_ = nullptr;
};

}  // namespace

Error refusal(int status, std::string why) {
  Error error{Errc::malformed, std::move(why)};
  error.http_status = status;
  return error;
}

std::unique_ptr<MessageParser> MessageParser::create(Expect expect, std::size_t max_header_bytes) {
  if (expect == Expect::request)
    return std::make_unique<BeastParser<true>>(max_header_bytes, false);
  return std::make_unique<BeastParser<false>>(max_header_bytes,
                                              expect == Expect::response_without_body);
}

}  // namespace keelson::wire
