#include "net/client/api_channel.hpp"

#include <keelson/detail/steady_now.hpp>
#include "model/entry/protobuf_framing.hpp"
#include "net/client/status.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

using namespace std::chrono_literals;

constexpr unsigned most_retries = 10;
constexpr unsigned most_broken_reads = 3;
constexpr std::size_t remembered_warnings = 1024;

/// Decides whether and when one call is tried again.
class Retries {
 public:
  explicit Retries(const HttpRequest& request)
      : method_(request.method), deadline_(steady_now() + request.timeout) {}

  [[nodiscard]] Duration remaining() const { return deadline_ - steady_now(); }

  std::optional<Duration> after(const Result<HttpResponse>& reply) {
    std::optional<Duration> delay;
    if (reply) {
      delay = retry_delay(method_, *reply);
    } else if (reply.is(Errc::disconnected) && method_ == Method::get &&
               tries_ < most_broken_reads) {
      delay = 250ms;
    }
    if (!delay || ++tries_ > most_retries) return std::nullopt;
    delay = jittered(std::max<Duration>(*delay, 10ms), 0.2);
    return *delay < remaining() ? delay : std::nullopt;
  }

 private:
  Method method_;
  TimePoint deadline_;
  unsigned tries_ = 0;
};

void spell_status_as_json(HttpResponse& refusal) {
  if (auto json = protobuf_status_as_json(refusal.body)) refusal.body = std::move(*json);
}

Task<HttpResponse> read_refusal(HttpStream* stream) {
  HttpResponse response = stream->head();
  while (response.body.size() < limits::refusal_bytes) {
    const auto chunk = co_await stream->read();
    if (!chunk || chunk->empty()) break;
    response.body += *chunk;
  }
  spell_status_as_json(response);
  co_return response;
}

Task<Result<void>> take_token(const ApiChannel* channel, Duration timeout) {
  auto taken = co_await with_timeout(timeout, channel->limiter->acquire());
  if (!taken.is(Errc::timed_out)) co_return taken;
  co_return Error{Errc::throttled, "this client's own rate limit left no time for the request"};
}

}  // namespace

void WarningLog::note(const Headers& headers) {
  for (const Header& header : headers) {
    if (header.name != "Warning" && header.name != "warning") continue;
    auto text = warning_text(header.value);
    if (!text) continue;
    {
      const std::scoped_lock lock{mutex_};
      if (seen_.size() == remembered_warnings) seen_.clear();
      if (!seen_.insert(std::hash<std::string>{}(*text)).second) continue;
    }
    log_.warning("the API server warns", {{"warning", std::move(*text)}});
  }
}

Task<Result<std::string>> ApiChannel::send(HttpRequest request, bool retry) const {
  for (Retries retries{request};;) {
    if (limiter) {
      if (auto token = co_await take_token(this, retries.remaining()); !token)
        co_return token.error();
    }
    request.timeout = retries.remaining();
    auto reply = co_await transport->send(request);
    if (reply) warnings->note(reply->headers);
    if (reply && reply->ok()) co_return std::move(reply->body);
    if (reply) spell_status_as_json(*reply);
    const auto delay = retry ? retries.after(reply) : std::nullopt;
    if (!delay) co_return reply ? error_from(*reply) : reply.error();
    if (auto slept = co_await sleep_for(*delay, clock); !slept) co_return slept.error();
  }
}

Task<Result<std::unique_ptr<HttpStream>>> ApiChannel::open(HttpRequest request) const {
  for (Retries retries{request};;) {
    if (limiter) {
      if (auto token = co_await take_token(this, retries.remaining()); !token)
        co_return token.error();
    }
    request.timeout = retries.remaining();
    auto stream = co_await transport->open(request);
    Result<HttpResponse> refusal;
    if (stream) {
      warnings->note((*stream)->head().headers);
      if ((*stream)->head().ok()) co_return stream;
      refusal = co_await read_refusal(stream->get());
    } else {
      refusal = stream.error();
    }
    const auto delay = retries.after(refusal);
    if (!delay) co_return refusal ? error_from(*refusal) : refusal.error();
    if (auto slept = co_await sleep_for(*delay, clock); !slept) co_return slept.error();
  }
}

Task<Result<std::unique_ptr<WebSocketStream>>> ApiChannel::upgrade(HttpRequest request) const {
  if (limiter) {
    if (auto token = co_await take_token(this, request.timeout); !token) co_return token.error();
  }
  auto socket = co_await transport->upgrade(std::move(request));
  if (!socket) co_return socket;
  const HttpResponse& head = (*socket)->head();
  warnings->note(head.headers);
  if (head.status != 101) co_return error_from(head);
  co_return socket;
}

HttpRequest api_get(std::string target, Duration timeout, std::string media_type) {
  return {.target = std::move(target),
          .headers = {{"Accept", std::move(media_type)}},
          .timeout = timeout};
}

}  // namespace keelson::detail
