#include "simulation/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include "testkit/simulated/exchange.hpp"
#include "testkit/simulated/status.hpp"

namespace keelson::simulation {
namespace {

namespace simulated = testkit::simulated;

constexpr Duration usual_latency = 20ms;
/// Less than a Lease outlasts its holder's last write: no election can fence a later one.
constexpr Duration worst_latency = 4s;

Error broken() { return {Errc::disconnected, "the connection broke"}; }
Error overdue() { return {Errc::timed_out, "no answer came in time"}; }

/// One request, from its start to the end of its answer.
class Trip {
 public:
  Trip(World& world, std::shared_ptr<Peer> peer, const HttpRequest& request)
      : world_(&world),
        peer_(std::move(peer)),
        path_(request.target.substr(0, request.target.find('?'))),
        deadline_(world.now() + request.timeout) {
    const bool watches = request.target.find("watch=true") != std::string::npos;
    name_ = fmt::format("{} {}", watches ? "WATCH" : to_string(request.method), path_);
    if (watches && !path_.ends_with("/leases")) peer_->watched.insert(path_);
    reads_ = request.method == Method::get;
  }

  [[nodiscard]] World& world() const { return *world_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] TimePoint deadline() const { return deadline_; }

  [[nodiscard]] bool is_watch() const { return name_.starts_with("WATCH"); }
  [[nodiscard]] bool is_barred() const {
    return reads_ && peer_->barred && peer_->watched.contains(path_) && peer_->barred(path_);
  }

  void note(std::string_view what) const {
    if (peer_->alive) world_->note(peer_->name, fmt::format("{}: {}", name_, what));
  }
  void count(Fault fault) const { world_->count(fault, peer_->name, name_); }
  [[nodiscard]] bool meets(Fault fault) const {
    const bool struck = peer_->alive && world_->rolls(fault);
    if (struck) count(fault);
    return struck;
  }

  /// Errors: `timed_out` at the deadline, `cancelled`, `disconnected` if the peer has died.
  Task<Result<void>> wait(Duration delay) const {
    const auto slept = co_await sleep_for(std::min(delay, deadline_ - world_->now()));
    if (!slept) co_return slept;
    if (!peer_->alive) co_return broken();
    co_return world_->now() < deadline_ ? Result<void>{} : Result<void>{overdue()};
  }
  Task<Result<void>> travel() const {
    return wait(world_->chance.up_to(meets(Fault::slow) ? worst_latency : usual_latency));
  }
  Task<Error> hang() const { co_return (co_await wait(Duration::max())).error(); }

 private:
  World* world_;
  std::shared_ptr<Peer> peer_;
  std::string path_;
  std::string name_;
  bool reads_ = false;
  TimePoint deadline_;
};

std::optional<Fault> roll_refusal(const Trip& trip) {
  if (trip.world().now() < trip.world().down_until) return Fault::unreachable;
  if (trip.is_barred()) {
    trip.count(Fault::lost_rights);
    return Fault::lost_rights;
  }
  for (const Fault fault :
       {Fault::throttled, Fault::server_error, Fault::unreachable, Fault::unanswered}) {
    if (trip.meets(fault)) return fault;
  }
  return std::nullopt;
}

Task<Result<HttpResponse>> refuse(const Trip* trip, Fault fault) {
  if (fault == Fault::unreachable) co_return Error{Errc::unreachable, "connection refused"};
  if (fault == Fault::unanswered) co_return co_await trip->hang();
  if (fault == Fault::lost_rights)
    co_return simulated::status_response(simulated::refusal(403, "the right was taken away"));
  Dice& chance = trip->world().chance;
  const int status = fault == Fault::throttled ? 429 : chance.pick(std::array{500, 502, 503, 504});
  HttpResponse response = simulated::status_response(simulated::refusal(status, "a fault"));
  if (chance.percent(40)) response.headers.push_back({"Retry-After", "1"});
  co_return response;
}

class FaultyStream final : public HttpStream {
 public:
  FaultyStream(Trip trip, std::unique_ptr<HttpStream> source)
      : trip_(std::move(trip)), source_(std::move(source)), opened_(trip_.world().now()) {}

  [[nodiscard]] const HttpResponse& head() const override { return source_->head(); }
  Task<Result<std::string_view>> read() override { return catch_cancellation(next_piece()); }

 private:
  Task<Result<std::string_view>> next_piece() {
    if (cut_) co_return broken();
    if (unsent_.empty()) {
      const auto more = co_await source_->read();
      if (outlived_server()) co_return co_await end_after_restore();
      if (!more || more->empty()) co_return more;
      unsent_ = *more;
    }
    if (trip_.meets(Fault::dropped_stream)) co_return broken();
    if (trip_.meets(Fault::silent_stream)) co_return co_await trip_.hang();
    World& world = trip_.world();
    const Duration longest = trip_.meets(Fault::lagging_stream) ? world.paced(20s) : usual_latency;
    if (auto waited = co_await trip_.wait(world.chance.up_to(longest)); !waited) {
      co_return waited.error();
    }
    if (outlived_server()) co_return co_await end_after_restore();
    co_return take_piece();
  }

  [[nodiscard]] bool outlived_server() const { return opened_ < trip_.world().down_until; }

  /// It breaks when the server is back, or a proxy then ends it cleanly.
  Task<Result<std::string_view>> end_after_restore() const {
    World& world = trip_.world();
    if (auto waited = co_await trip_.wait(world.down_until - world.now()); !waited)
      co_return waited.error();
    const bool early = trip_.deadline() - world.now() > 6s;
    if (trip_.is_watch() && early && world.chance.percent(50)) co_return std::string_view{};
    co_return broken();
  }

  /// One line, so that loops see each state, or all at once, so that changes merge.
  std::string_view take_piece() {
    const std::size_t line = std::min(unsent_.find('\n'), unsent_.size() - 1) + 1;
    cut_ = trip_.meets(Fault::truncated_stream);
    if (cut_) return unsent_.substr(0, (line + 1) / 2);
    const std::string_view piece =
        trip_.world().chance.percent(50) ? unsent_.substr(0, line) : unsent_;
    unsent_.remove_prefix(piece.size());
    if (piece.find(R"("code":410)") != std::string_view::npos) trip_.count(Fault::expired_version);
    trip_.note("up to version " + std::string{last_version_in(piece)});
    return piece;
  }

  static std::string_view last_version_in(std::string_view text) {
    constexpr std::string_view member = R"("resourceVersion":")";
    const std::size_t found = text.rfind(member);
    if (found == std::string_view::npos) return "?";
    text.remove_prefix(found + member.size());
    return text.substr(0, text.find('"'));
  }

  Trip trip_;
  std::unique_ptr<HttpStream> source_;
  TimePoint opened_;
  std::string_view unsent_;  // The source keeps it until it is read again.
  bool cut_ = false;
};

struct Delivery {
  HttpResponse response;
  bool wrote = false;
};

class FaultyTransport final : public Transport {
 public:
  FaultyTransport(World& world, std::shared_ptr<Peer> peer)
      : world_(&world), peer_(std::move(peer)), server_(world.server.transport()) {}

  Task<Result<HttpResponse>> send(HttpRequest request) override {
    return catch_cancellation(fetch(std::move(request)));
  }
  Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) override {
    return catch_cancellation(start(std::move(request)));
  }
  std::shared_ptr<Transport> fork(std::size_t /*max_connections*/) override {
    return connect_peer(*world_, peer_);
  }
  void set_max_connections(std::size_t /*max_connections*/) override {}

 private:
  Task<Result<HttpResponse>> fetch(HttpRequest request) const {
    const Trip trip{*world_, peer_, request};
    if (const auto admit = std::exchange(request.admit, nullptr)) {
      if (auto admitted = admit(); !admitted) co_return admitted.error();
    }
    if (auto arrived = co_await trip.travel(); !arrived) co_return arrived.error();
    const auto refusal = roll_refusal(trip);
    const bool in_doubt = refusal == Fault::server_error || refusal == Fault::unanswered;
    if (refusal && !(in_doubt && world_->chance.percent(50))) {
      co_return co_await refuse(&trip, *refusal);
    }
    auto delivery = co_await deliver(&trip, std::move(request));
    if (!delivery) co_return delivery.error();
    if (auto returned = co_await trip.travel(); !returned) co_return returned.error();
    if (refusal) co_return co_await refuse(&trip, *refusal);
    if (delivery->wrote && trip.meets(Fault::lost_reply)) co_return broken();
    co_return std::move(delivery->response);
  }

  Task<Result<Delivery>> deliver(const Trip* trip, HttpRequest request) const {
    const Method method = request.method;
    Delivery delivery;
    const auto fake = std::ranges::find_if(
        world_->fakes, [&](const auto& one) { return trip->path().starts_with(one.first); });
    if (fake != world_->fakes.end()) {
      const Json body = request.body.empty() ? Json{} : parse_json(request.body).value();
      const Answer answer = fake->second(trip->path(), body);
      delivery = {simulated::json_response(to_text(answer.body), answer.status), answer.wrote};
    } else {
      auto response = co_await server_->send(std::move(request));
      if (!response) co_return response.error();
      delivery.wrote = method != Method::get && response->ok();
      delivery.response = std::move(*response);
    }
    trip->note(fmt::format("{}, at version {}", delivery.response.status,
                           world_->server.resource_version()));
    if (delivery.wrote) {
      peer_->wrote({method, trip->path(), Object{parse_json(delivery.response.body).value()}});
    }
    co_return delivery;
  }

  Task<Result<std::unique_ptr<HttpStream>>> start(HttpRequest request) const {
    const Trip trip{*world_, peer_, request};
    if (auto arrived = co_await trip.travel(); !arrived) co_return arrived.error();
    if (const auto refusal = roll_refusal(trip)) {
      auto response = co_await refuse(&trip, *refusal);
      if (!response) co_return response.error();
      co_return std::unique_ptr<HttpStream>{std::make_unique<simulated::ReplyStream>(
          simulated::Reply{.response = std::move(*response)}, trip.deadline())};
    }
    auto stream = co_await server_->open(std::move(request));
    if (!stream) co_return stream;
    trip.note(std::to_string((*stream)->head().status));
    co_return std::unique_ptr<HttpStream>{std::make_unique<FaultyStream>(trip, std::move(*stream))};
  }

  World* world_;
  std::shared_ptr<Peer> peer_;
  std::shared_ptr<Transport> server_;
};

}  // namespace

std::shared_ptr<Transport> connect_peer(World& world, std::shared_ptr<Peer> peer) {
  return std::make_shared<FaultyTransport>(world, std::move(peer));
}

}  // namespace keelson::simulation
