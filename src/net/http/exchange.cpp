#include "net/http/exchange.hpp"
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/asio/this_coro.hpp>

namespace keelson::wire {

void Exchange::abandon() {
  deadline_.release();
  connection_.reset();
}

Error Exchange::fail(Error failure) {
  abandon();
  failure.http_status = 0;
  return failure_.emplace(deadline_.explain(std::move(failure)));
}

/// Whether the final head has come. Interim ones, such as 100 Continue, are passed over.
Result<bool> Exchange::parse_head(Method method) {
  for (;;) {
    if (!parser_) {
      using Expect = MessageParser::Expect;
      parser_ = MessageParser::create(
          method == Method::head ? Expect::response_without_body : Expect::response,
          limits::reply_header_bytes);
    }
    const auto taken = parser_->feed(connection_->buffered(), body_);
    if (!taken) return taken.error();
    connection_->consume(*taken);
    if (!parser_->has_head()) return false;
    if (parser_->head().status >= 200) break;
    parser_.reset();
  }
  response_.status = parser_->head().status;
  response_.headers = std::move(parser_->head().headers);
  const auto encoding = find_header(response_.headers, "Content-Encoding");
  if (encoding && same_ignoring_case(*encoding, "gzip")) inflater_ = std::make_unique<Inflater>();
  return true;
}

Task<Result<void>> Exchange::start(std::unique_ptr<Connection> connection, TlsContext tls,
                                   const RequestBytes* request, Method method) {
  deadline_.guard(connection->descriptor());
  connection_ = std::move(connection);
  tls_ = std::move(tls);
  parser_.reset();
  inflater_.reset();
  failure_.reset();
  heard_anything_ = false;

  const std::uint64_t sent_before = connection_->bytes_sent();
  auto written = co_await connection_->write(request->first);
  if (written && !request->rest.empty()) written = co_await connection_->write(request->rest);
  sent_anything_ = connection_->bytes_sent() != sent_before;
  // A server that refuses a large body answers and closes without reading it, so read on.
  if (!written && (!sent_anything_ || written.is(Errc::cancelled))) co_return fail(written.error());

  for (;;) {
    if (auto filled = co_await connection_->fill(); !filled) co_return fail(filled.error());
    heard_anything_ = true;
    const auto parsed = parse_head(method);
    if (!parsed) co_return fail(parsed.error());
    if (*parsed) break;
  }
  if (!written) parser_->head().keep_alive = false;
  co_return Result<void>{};
}

/// Appends to `body_` what has already arrived, or the next piece of it if it is compressed.
Result<void> Exchange::decode_buffered() {
  const std::size_t had = body_.size();
  if (connection_) {
    const auto taken =
        parser_->feed(connection_->buffered(), inflater_ ? inflater_->input() : body_);
    if (!taken) return fail(taken.error());
    connection_->consume(*taken);
    if (parser_->done()) {
      if (deadline_.release() && parser_->head().keep_alive) {
        pool_->put(std::move(connection_), std::move(tls_), std::chrono::steady_clock::now());
      }
      connection_.reset();
    }
  }
  if (!inflater_) return {};
  if (auto inflated = inflater_->inflate(body_); !inflated) return fail(inflated.error());
  if (body_.size() == had && !connection_ && !inflater_->complete()) {
    return fail({Errc::malformed, "the gzip body is cut short"});
  }
  return {};
}

Result<void> Exchange::after_fill(const Result<void>& filled) {
  if (filled) return {};
  if (!parser_->ends_at_close() || !connection_->closed_cleanly() || deadline_.expired()) {
    return fail(filled.error());
  }
  abandon();
  return {};
}

Task<Result<std::string_view>> Exchange::read_piece() {
  if (failure_) co_return *failure_;
  const auto cancellation = co_await boost::asio::this_coro::cancellation_state;
  if (cancellation.cancelled() != boost::asio::cancellation_type::none) {
    co_return fail(cancelled_error());
  }
  if (body_.size() < Connection::buffer_bytes / 4) std::string{}.swap(body_);
  body_.clear();
  for (;;) {
    if (auto decoded = decode_buffered(); !decoded) co_return decoded.error();
    if (!body_.empty() || !connection_) co_return std::string_view{body_};
    if (auto more = after_fill(co_await connection_->fill()); !more) co_return more.error();
  }
}

Task<Result<std::string_view>> Exchange::read() { return catch_cancellation(read_piece()); }

Task<Result<HttpResponse>> Exchange::read_all(std::size_t max_bytes) {
  if (const auto length = parser_->head().content_length; length && !parser_->done()) {
    body_.reserve(std::min<std::uint64_t>(*length, max_bytes));
  }
  for (;;) {
    const std::size_t had = body_.size();
    if (auto decoded = decode_buffered(); !decoded) co_return decoded.error();
    if (body_.size() > max_bytes) {
      co_return fail({Errc::malformed, "the response is " + larger_than(max_bytes)});
    }
    if (inflater_ && body_.size() > had) continue;
    if (!connection_) break;
    if (auto more = after_fill(co_await connection_->fill()); !more) co_return more.error();
  }
  response_.body = std::move(body_);
  co_return std::move(response_);
}

}  // namespace keelson::wire
