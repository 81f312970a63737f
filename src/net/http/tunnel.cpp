#include <keelson/text.hpp>
#include "net/http/dial.hpp"
#include "net/http/parser.hpp"

#include <fmt/format.h>
#include <boost/asio/ip/address.hpp>

#include <algorithm>

namespace keelson::wire {
namespace {

using namespace std::string_view_literals;

Error proxy_refusal(std::string_view why) {
  return {Errc::unreachable, fmt::format("the proxy {}", why)};
}

Task<Result<void>> http_connect(Connection* connection, Proxy proxy, HostPort server) {
  std::string request = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", server.text());
  if (!proxy.username.empty()) {
    request += fmt::format("Proxy-Authorization: {}\r\n", proxy_authorization(proxy));
  }
  request += "\r\n";
  if (auto sent = co_await connection->write(request); !sent) co_return sent;

  const auto parser = MessageParser::create(MessageParser::Expect::response_without_body,
                                            limits::reply_header_bytes);
  std::string no_body;
  while (!parser->has_head()) {
    if (auto filled = co_await connection->fill(); !filled) co_return filled;
    const auto taken = parser->feed(connection->buffered(), no_body);
    if (!taken) co_return taken.error();
    connection->consume(*taken);
  }
  const int status = parser->head().status;
  if (status / 100 != 2) co_return proxy_refusal(fmt::format("answered CONNECT with {}", status));
  co_return Result<void>{};
}

/// Sends `message`, which may be empty, and reads exactly `size` bytes.
Task<Result<std::string>> socks_step(Connection* connection, std::string message,
                                     std::size_t size) {
  if (auto sent = co_await connection->write(message); !sent) co_return sent.error();
  while (connection->buffered().size() < size) {
    if (auto filled = co_await connection->fill(); !filled) co_return filled.error();
  }
  std::string reply{connection->buffered().substr(0, size)};
  connection->consume(size);
  co_return reply;
}

std::string counted(std::string_view text) {
  return static_cast<char>(text.size()) + std::string{text};
}

/// RFC 1928's address and port. A name is left for the proxy to resolve.
std::string socks_address(const HostPort& server) {
  boost::system::error_code is_name;
  const auto ip = boost::asio::ip::make_address(server.host, is_name);
  const auto tagged = [](char tag, const auto& bytes) {
    return tag + std::string(bytes.begin(), bytes.end());
  };
  std::string address = '\3' + counted(server.host);
  if (!is_name) {
    address =
        ip.is_v4() ? tagged('\1', ip.to_v4().to_bytes()) : tagged('\4', ip.to_v6().to_bytes());
  }
  return address + static_cast<char>(server.port / 256) + static_cast<char>(server.port % 256);
}

Task<Result<void>> socks_connect(Connection* connection, Proxy proxy, HostPort server) {
  if (std::max({proxy.username.size(), proxy.password.size(), server.host.size()}) > 255) {
    co_return proxy_refusal("cannot take a name or password of more than 255 bytes");
  }
  const std::string methods{proxy.username.empty() ? "\5\1\0"sv : "\5\2\0\2"sv};
  auto reply = co_await socks_step(connection, methods, 2);
  if (!reply) co_return reply.error();
  if (*reply == "\5\2"sv && !proxy.username.empty()) {
    reply = co_await socks_step(connection,
                                '\1' + counted(proxy.username) + counted(proxy.password), 2);
    if (!reply) co_return reply.error();
    if (reply->back() != 0) co_return proxy_refusal("refused the user name and password");
  } else if (*reply != "\5\0"sv) {
    co_return proxy_refusal("accepts none of our ways to authenticate");
  }

  // The reply ends with an address, whose first byte is read here in case it is a length.
  reply = co_await socks_step(connection, std::string{"\5\1\0"sv} + socks_address(server), 5);
  if (!reply) co_return reply.error();
  const auto byte = [&reply](std::size_t at) { return static_cast<unsigned char>(reply->at(at)); };
  if (byte(1) != 0) co_return proxy_refusal(fmt::format("gave SOCKS error {}", byte(1)));
  std::size_t rest_of_address = byte(4);
  if (byte(3) != 3) rest_of_address = byte(3) == 1 ? 3 : 15;
  reply = co_await socks_step(connection, "", rest_of_address + 2);
  if (!reply) co_return reply.error();
  co_return Result<void>{};
}

}  // namespace

std::string proxy_authorization(const Proxy& proxy) {
  if (proxy.username.empty()) return {};
  return "Basic " + encode_base64(proxy.username + ':' + proxy.password);
}

Task<Result<void>> open_tunnel(Connection* connection, Proxy proxy, HostPort server) {
  const auto open = proxy.kind == Proxy::Kind::socks5 ? socks_connect : http_connect;
  return open(connection, std::move(proxy), std::move(server));
}

}  // namespace keelson::wire
