#include <keelson/client.hpp>
#include "net/client/client_core.hpp"

namespace keelson {

struct detail::PodLogState {
  std::unique_ptr<HttpStream> body;
  std::string unread;
  std::size_t start = 0;  ///< Of the next line.
  bool ended = false;

  std::string take(std::size_t size, std::size_t skipped) {
    return unread.substr(std::exchange(start, start + size + skipped), size);
  }
};

namespace {

using detail::ClientCore;

Result<HttpRequest> log_request(const detail::Target& target, const PodLogOptions& options,
                                Duration timeout) {
  auto path = detail::object_path(target);
  if (!path) return path.error();
  const auto add = [&](std::string_view name, std::string_view value) {
    detail::add_parameter(*path, name, value);
  };
  add("container", options.container);
  if (options.previous) add("previous", "true");
  if (options.timestamps) add("timestamps", "true");
  if (options.tail_lines) add("tailLines", std::to_string(*options.tail_lines));
  if (options.limit_bytes) add("limitBytes", std::to_string(*options.limit_bytes));
  if (options.since_time) add("sinceTime", format_time(*options.since_time));
  if (const auto since = options.since)
    add("sinceSeconds", std::to_string(std::chrono::ceil<std::chrono::seconds>(*since).count()));
  return detail::api_get(std::move(*path), options.timeout.value_or(timeout),
                         "application/json, */*");
}

Task<Result<std::string>> read_log(Ref<ClientCore> core, Key pod, PodLogOptions options) {
  const auto target = co_await core->locate({"v1", "Pod"}, std::move(pod), "log");
  if (!target) co_return target.error();
  auto request = log_request(*target, options, core->options.timeout);
  if (!request) co_return request.error();
  auto text = co_await core->channel.send(std::move(*request));
  if (!text) co_return text.error().during("getting " + target->text());
  co_return text;
}

Task<Result<PodLogStream>> follow_log(Ref<ClientCore> core, Key pod, PodLogOptions options) {
  constexpr Duration endless = std::chrono::years{100};
  const auto target = co_await core->locate({"v1", "Pod"}, std::move(pod), "log");
  if (!target) co_return target.error();
  auto request = log_request(*target, options, endless);
  if (!request) co_return request.error();
  detail::add_parameter(request->target, "follow", "true");
  auto body = co_await core->channel.open(std::move(*request));
  if (!body) co_return body.error().during("following " + target->text());
  co_return PodLogStream{
      std::make_shared<detail::PodLogState>(detail::PodLogState{.body = std::move(*body)})};
}

Task<Result<std::optional<std::string>>> read_log_line(std::shared_ptr<detail::PodLogState> log) {
  while (true) {
    const std::string_view rest = std::string_view{log->unread}.substr(log->start);
    const std::size_t newline = rest.find('\n');
    if (newline <= limits::log_line_bytes) co_return log->take(newline, 1);
    if (rest.size() > limits::log_line_bytes) co_return log->take(limits::log_line_bytes, 0);
    if (log->ended && rest.empty()) co_return std::nullopt;
    if (log->ended) co_return log->take(rest.size(), 0);
    const auto piece = co_await log->body->read();
    if (!piece) co_return piece.error();
    log->ended = piece->empty();
    log->unread.erase(0, std::exchange(log->start, 0)).append(*piece);
  }
}

}  // namespace

Task<Result<std::optional<std::string>>> PodLogStream::next_line() const {
  return catch_cancellation(read_log_line(state_));
}

Task<Result<std::string>> Client::logs(Key pod, PodLogOptions options) const {
  return catch_cancellation(read_log(core_, std::move(pod), std::move(options)));
}

Task<Result<PodLogStream>> Client::follow_logs(Key pod, PodLogOptions options) const {
  return catch_cancellation(follow_log(core_, std::move(pod), std::move(options)));
}

}  // namespace keelson
