#include "net/stream/channels.hpp"

namespace keelson::detail {

Task<Result<std::optional<PodChannels::Message>>> PodChannels::read() const {
  while (socket) {
    const auto message = co_await socket->read();
    if (!message) co_return message.error().during("reading from " + target_text);
    if (!*message) break;
    const std::string& bytes = **message;
    // The server says that it is ready with a message that has no content.
    if (bytes.size() > 1) co_return Message{static_cast<std::uint8_t>(bytes[0]), bytes.substr(1)};
  }
  co_return std::nullopt;
}

Task<Result<void>> PodChannels::write(std::uint8_t channel, std::string bytes) const {
  constexpr std::size_t piece_bytes = 32'768;
  for (std::size_t at = 0; socket && at < bytes.size(); at += piece_bytes) {
    Result<void> sent = path.scope ? path.scope->admit() : Result<void>{};
    if (sent)
      sent = co_await socket->write(static_cast<char>(channel) + bytes.substr(at, piece_bytes));
    if (!sent) co_return sent.error().during("writing to " + target_text);
  }
  co_return Result<void>{};
}

Task<Result<std::shared_ptr<PodChannels>>> open_channels(WritePath path, Key pod,
                                                         std::string subresource, std::string query,
                                                         std::string protocol) {
  const ClientCore& core = *path.core;
  const auto target = co_await core.locate({"v1", "Pod"}, std::move(pod), std::move(subresource));
  if (!target) co_return target.error();
  const auto url = object_path(*target);
  if (!url) co_return url.error();
  auto channels =
      std::make_shared<PodChannels>(PodChannels{.path = path, .target_text = target->text()});
  if (core.options.dry_run) {
    // A command's arguments may hold a credential.
    core.options.log.info("dry run: not connecting", {{"object", channels->target_text}});
    co_return channels;
  }

  HttpRequest request = api_get(*url + query, core.options.timeout);
  request.headers.push_back({"Sec-WebSocket-Protocol", protocol});
  if (path.scope) path.scope->guard(request);
  auto socket = co_await core.channel.upgrade(std::move(request));
  if (socket && find_header((*socket)->head().headers, "Sec-WebSocket-Protocol") != protocol)
    socket = Error{Errc::malformed, "the server does not speak " + protocol};
  if (!socket) co_return socket.error().during("connecting to " + channels->target_text);
  channels->socket = std::move(*socket);
  co_return channels;
}

}  // namespace keelson::detail
