#include <keelson/http_server.hpp>
#include "net/http/message.hpp"
#include "net/server/server_connection.hpp"

#include <fmt/format.h>
#include <boost/beast/http/status.hpp>

#include <algorithm>
#include <charconv>

namespace keelson {
namespace {

/// A % that starts no escape stands for itself.
std::string unescape_query(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escape =
        text.size() >= 3 && text.front() == '%' &&
        std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    if (escape) {
      plain += static_cast<char>(byte);
    } else {
      plain += text.front() == '+' ? ' ' : text.front();
    }
    text.remove_prefix(escape ? 3 : 1);
  }
  return plain;
}

}  // namespace

std::string_view ServerRequest::path() const {
  return std::string_view{target}.substr(0, target.find('?'));
}

std::vector<std::string> ServerRequest::query_all(std::string_view name) const {
  std::vector<std::string> values;
  for (std::string_view rest = std::string_view{target}.substr(path().size()); !rest.empty();) {
    rest.remove_prefix(1);
    const std::string_view pair = rest.substr(0, rest.find('&'));
    rest.remove_prefix(pair.size());
    const std::string_view key = pair.substr(0, pair.find('='));
    if (unescape_query(key) != name) continue;
    values.push_back(unescape_query(pair.substr(std::min(key.size() + 1, pair.size()))));
  }
  return values;
}

std::optional<std::string> ServerRequest::query(std::string_view name) const {
  auto values = query_all(name);
  if (values.empty()) return std::nullopt;
  return std::move(values.front());
}

ServerResponse ServerResponse::text(int status, std::string body) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"},
                      {"X-Content-Type-Options", "nosniff"}},
          .body = std::move(body)};
}

ServerResponse ServerResponse::json(int status, std::string body) {
  return {
      .status = status, .headers = {{"Content-Type", "application/json"}}, .body = std::move(body)};
}

Result<std::string> wire::response_head(const ServerResponse& response,
                                        std::optional<std::size_t> length,
                                        std::string_view own_lines) {
  namespace http = boost::beast::http;
  if (response.status < 200 || response.status > 999) {
    return Error{Errc::bad_input, fmt::format("{} is not a final HTTP status", response.status)};
  }
  const std::string_view reason =
      http::obsolete_reason(http::int_to_status(static_cast<unsigned>(response.status)));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n{}", response.status, reason, own_lines);
  if (auto added = append_headers(head, response.headers); !added) return added.error();
  if (length) head += fmt::format("Content-Length: {}\r\n", *length);
  head += "\r\n";
  return head;
}

}  // namespace keelson
