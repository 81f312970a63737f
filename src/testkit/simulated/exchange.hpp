#pragma once
#include "testkit/simulated/api.hpp"

/// \file
/// The waiting that both ways of reaching the server have in common.

namespace keelson::testkit::simulated {

/// One request's way through latency, faults and the API. `deadline` is the client's.
/// Errors: `disconnected` when the connection is to break, `timed_out`, `cancelled`.
[[nodiscard]] Task<Result<Reply>> exchange(std::shared_ptr<SharedApi> api, HttpRequest request,
                                           TimePoint deadline);

/// Reads a reply's body piece by piece.
class ReplyStream final : public HttpStream {
 public:
  ReplyStream(Reply reply, TimePoint deadline);

  [[nodiscard]] const HttpResponse& head() const override { return reply_.response; }
  [[nodiscard]] Task<Result<std::string_view>> read() override;

 private:
  [[nodiscard]] Task<Result<std::string_view>> next_piece();

  Reply reply_;
  std::string unread_body_;
  std::string piece_;
  TimePoint deadline_;
  TimePoint watch_end_;
};

[[nodiscard]] std::shared_ptr<Transport> memory_transport(std::shared_ptr<SharedApi> api);

}  // namespace keelson::testkit::simulated
