#include "testkit/simulated/exchange.hpp"

#include <keelson/detail/steady_now.hpp>

#include <algorithm>

#include "testkit/simulated/encoding.hpp"
#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

using detail::steady_now;

Error broken_connection() {
  return {Errc::disconnected, "the simulated server broke the connection"};
}
Error no_answer() { return {Errc::timed_out, "the simulated server did not answer in time"}; }

class MemoryTransport final : public Transport {
 public:
  explicit MemoryTransport(std::shared_ptr<SharedApi> api) : api_(std::move(api)) {}

  Task<Result<HttpResponse>> send(HttpRequest request) override {
    return catch_cancellation(fetch(api_, std::move(request)));
  }
  Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) override {
    return catch_cancellation(start(api_, std::move(request)));
  }
  std::shared_ptr<Transport> fork(std::size_t /*max_connections*/) override {
    return memory_transport(api_);
  }
  void set_max_connections(std::size_t /*max_connections*/) override {}

 private:
  static Task<Result<std::unique_ptr<HttpStream>>> start(std::shared_ptr<SharedApi> api,
                                                         HttpRequest request) {
    const TimePoint deadline =
        steady_now() + std::min<Duration>(request.timeout, std::chrono::years{1});
    // A real request always suspends, and callers must not come to rely on one that does not.
    if (auto turn = co_await yield(); !turn) co_return turn.error();
    if (request.admit) {
      if (auto admitted = request.admit(); !admitted) co_return admitted.error();
    }
    auto reply = co_await exchange(std::move(api), std::move(request), deadline);
    if (!reply) co_return reply.error();
    co_return std::unique_ptr<HttpStream>{
        std::make_unique<ReplyStream>(std::move(*reply), deadline)};
  }

  static Task<Result<HttpResponse>> fetch(std::shared_ptr<SharedApi> api, HttpRequest request) {
    const auto stream = co_await start(std::move(api), std::move(request));
    if (!stream) co_return stream.error();
    HttpResponse response = (*stream)->head();
    for (;;) {
      const auto piece = co_await (*stream)->read();
      if (!piece) co_return piece.error();
      if (piece->empty()) co_return response;
      response.body += *piece;
    }
  }

  std::shared_ptr<SharedApi> api_;
};

}  // namespace

Task<Result<Reply>> exchange(std::shared_ptr<SharedApi> api, HttpRequest request,
                             TimePoint deadline) {
  const auto call = read_call(std::move(request));
  if (!call) co_return Reply{.response = status_response(call.error())};
  const std::optional<Mishap> mishap = api->lock()->receive(*call);

  if (const Duration latency = api->lock()->latency; latency > Duration::zero()) {
    const auto slept = co_await sleep_for(std::min(latency, deadline - steady_now()));
    if (!slept) co_return slept.error();
    if (steady_now() >= deadline) co_return no_answer();
  }
  if (!mishap) co_return api->lock()->answer(*call);

  if (const auto* canned = std::get_if<HttpResponse>(&*mishap))
    co_return Reply{.response = *canned};
  if (std::holds_alternative<Disconnect>(*mishap)) co_return broken_connection();
  if (const auto* gate = std::get_if<Gate>(&*mishap)) {
    const auto opened = co_await gate->wait_for(deadline - steady_now());
    if (!opened) co_return opened.is(Errc::timed_out) ? no_answer() : opened.error();
  }
  Reply reply = api->lock()->answer(*call);
  if (std::holds_alternative<LoseReply>(*mishap)) co_return broken_connection();
  co_return reply;
}

ReplyStream::ReplyStream(Reply reply, TimePoint deadline)
    : reply_(std::move(reply)),
      unread_body_(std::exchange(reply_.response.body, {})),
      deadline_(deadline),
      watch_end_(TimePoint::max()) {
  if (!reply_.feed) return;
  if (const auto timeout = reply_.feed->settings().timeout) watch_end_ = steady_now() + *timeout;
}

Task<Result<std::string_view>> ReplyStream::read() { return catch_cancellation(next_piece()); }

Task<Result<std::string_view>> ReplyStream::next_piece() {
  if (auto turn = co_await yield(); !turn) co_return turn.error();
  if (!reply_.feed) {
    piece_ = std::exchange(unread_body_, {});
    co_return std::string_view{piece_};
  }
  Feed& feed = *reply_.feed;
  for (piece_.clear();;) {
    if (steady_now() >= watch_end_) {
      feed.end(Ending::clean);
      watch_end_ = TimePoint::max();
    }
    const std::optional<Ending> ending = feed.take(piece_);
    if (reply_.protobuf_feed) piece_ = protobuf_events(piece_);
    if (!piece_.empty() || ending == Ending::clean) co_return std::string_view{piece_};
    if (ending == Ending::dropped) co_return broken_connection();
    if (steady_now() >= deadline_) co_return no_answer();
    const auto woken =
        co_await feed.news().wait_for(std::min(deadline_, watch_end_) - steady_now());
    if (woken.is(Errc::cancelled)) co_return woken.error();
  }
}

std::shared_ptr<Transport> memory_transport(std::shared_ptr<SharedApi> api) {
  return std::make_shared<MemoryTransport>(std::move(api));
}

}  // namespace keelson::testkit::simulated
