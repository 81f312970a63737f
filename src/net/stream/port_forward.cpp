#include "net/stream/channels.hpp"

/// \file
/// port-forward, in the protocol v4.channel.k8s.io, which the API server passes on to the node. The
/// other that it offers is SPDY inside a WebSocket.

namespace keelson {
namespace {

using Port = std::shared_ptr<detail::PodChannels>;
constexpr std::uint8_t data_channel = 0;

Task<Result<PodPort>> connect_port(detail::WritePath path, Key pod, std::uint16_t number) {
  auto port =
      co_await detail::open_channels(std::move(path), std::move(pod), "portforward",
                                     "?ports=" + std::to_string(number), "v4.channel.k8s.io");
  if (!port) co_return port.error();
  // The channels of data and of errors each begin with the port's number.
  for (int greetings = 0; (*port)->socket && greetings < 2; ++greetings) {
    const auto greeting = co_await (*port)->read();
    if (!greeting) co_return greeting.error();
    if (!*greeting || (*greeting)->bytes.size() != sizeof number)
      co_return Error{Errc::malformed, "the node did not name the port"}.during(
          (*port)->target_text);
  }
  co_return PodPort{std::move(*port)};
}

Task<Result<std::string>> read_port(Port port) {
  auto message = co_await port->read();
  if (!message) co_return message.error();
  if (!*message) co_return std::string{};
  if ((*message)->channel == data_channel) co_return std::move((*message)->bytes);
  co_return Error{Errc::disconnected, std::move((*message)->bytes)}.during(port->target_text);
}

Task<Result<void>> write_port(Port port, std::string bytes) {
  co_return co_await port->write(data_channel, std::move(bytes));
}

}  // namespace

Task<Result<std::string>> PodPort::read() const { return catch_cancellation(read_port(state_)); }

Task<Result<void>> PodPort::write(std::string bytes) const {
  return catch_cancellation(write_port(state_, std::move(bytes)));
}

Task<Result<PodPort>> Client::port_forward(Key pod, std::uint16_t port) const {
  return catch_cancellation(connect_port({core_, scope_}, std::move(pod), port));
}

}  // namespace keelson
