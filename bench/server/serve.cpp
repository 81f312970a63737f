#include <fmt/format.h>
#include <keelson/http_server.hpp>
#include <keelson/testkit/certificates.hpp>
#include <keelson/testkit/protobuf.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/simulated_server.hpp>

#include <iostream>

#include "bench/common/failure.hpp"
#include "bench/common/latency.hpp"
#include "bench/server/pod_set.hpp"
#include "bench/server/protocol.hpp"

namespace keelson::bench {
namespace {

/// Longer than any run: the server's work is bounded by the options, not by time.
constexpr Duration no_hurry = std::chrono::hours{24 * 365};
constexpr std::size_t chunk_bytes = std::size_t{64} << 10U;

Encoding encoding_for(const ServerRequest& request) {
  const std::string_view accept = find_header(request.headers, "Accept").value_or("");
  return accept.starts_with(testkit::protobuf_media_type) ? Encoding::protobuf : Encoding::json;
}

ServerResponse response_in(Encoding encoding, std::string body) {
  if (encoding == Encoding::json) return ServerResponse::json(200, std::move(body));
  return {200, {{"Content-Type", std::string{testkit::protobuf_media_type}}}, std::move(body)};
}

/// Lets a change that is due go all the way to its socket, as a server with more threads would.
Task<Result<void>> let_others_pass() {
  Result<void> outcome;
  for (int turn = 0; outcome && turn < 6; ++turn) outcome = co_await yield();
  co_return outcome;
}

/// Sends a chunk and empties it. Others get a turn after it, so one flood delays no other stream.
Task<Result<void>> send_chunk(BodyWriter* out, std::string* chunk) {
  if (auto sent = co_await out->write(*chunk); !sent) co_return sent;
  const bool full = chunk->size() >= chunk_bytes;
  chunk->clear();
  if (!full) co_return Result<void>{};
  co_return co_await let_others_pass();
}

using AppendNth = std::function<void(EventBytes& out, std::uint64_t nth)>;

Task<Result<void>> send_each(BodyWriter* out, Encoding encoding, std::uint64_t count,
                             AppendNth append) {
  EventBytes chunk{encoding};
  for (std::uint64_t nth = 0; nth < count;) {
    while (nth < count && chunk.bytes.size() < chunk_bytes) append(chunk, nth++);
    if (auto sent = co_await send_chunk(out, &chunk.bytes); !sent) co_return sent;
  }
  co_return Result<void>{};
}

ServerResponse streamed(Encoding encoding, std::function<Task<Result<void>>(BodyWriter&)> stream) {
  ServerResponse response = response_in(encoding, "");
  response.stream = std::move(stream);
  return response;
}

/// One set of Pods behind the few calls that a controller makes of them.
class PodApi {
 public:
  explicit PodApi(const Population& population) : pods_(population) {}

  ServerResponse watch(const ServerRequest& request) {
    const Encoding encoding = encoding_for(request);
    if (request.query("sendInitialEvents")) {
      return streamed(
          encoding, [this, encoding](BodyWriter& out) { return list_and_follow(&out, encoding); });
    }
    const std::uint64_t since = number_in(request.query("resourceVersion").value_or(""));
    return streamed(encoding, [this, encoding, since](BodyWriter& out) {
      return follow(&out, encoding, since);
    });
  }

  /// Later pages may have Pods that are newer than the list's version, which a watch then repeats.
  ServerResponse page(const ServerRequest& request) {
    const std::string token = request.query("continue").value_or("");
    const std::size_t first = number_in(token);
    const std::string version =
        token.empty() ? std::to_string(pods_.version()) : token.substr(token.find('@') + 1);
    const std::size_t limit = number_in(request.query("limit").value_or(""));
    const std::size_t end = limit > 0 ? std::min(first + limit, pods_.size()) : pods_.size();
    JsonObject metadata{{"resourceVersion", version}};
    if (end < pods_.size()) metadata["continue"] = fmt::format("{}@{}", end, version);
    const Json list = JsonObject{
        {"kind", "PodList"}, {"apiVersion", "v1"}, {"metadata", metadata}, {"items", JsonArray{}}};
    const Encoding encoding = encoding_for(request);
    return streamed(encoding, [=, this](BodyWriter& out) {
      return send_page(&out, encoding, list, first, end);
    });
  }

  /// A GET, or a PATCH of the one label that reconciles write.
  Result<ServerResponse> one(const Key& key, const ServerRequest& request) {
    const auto index = pods_.find(key);
    if (!index) return ServerResponse::text(404, "no such Pod");
    if (request.method == Method::patch) {
      const auto patch = parse_json(request.body);
      if (!patch) return patch.error();
      static const std::string pointer = "/metadata/labels/" + escape_pointer(answered_label);
      pods_.answer(*index, number_in(string_at(*patch, pointer)));
      news_.open();
    }
    std::string body;
    const Encoding encoding = encoding_for(request);
    pods_.append_pod(body, *index, encoding);
    return response_in(encoding, std::move(body));
  }

  Task<Result<void>> play(Schedule schedule) {
    lateness_ = {};
    for (std::uint64_t event = schedule.first; event < schedule.end(); ++event) {
      const TimePoint due = schedule.due(event);
      if (const Duration wait = due - now(); wait > Duration::zero()) {
        if (auto slept = co_await sleep_for(wait); !slept) co_return slept;
      }
      pods_.change(event, due);
      news_.open();
    }
    co_return Result<void>{};
  }

  void hide(const Schedule& schedule) {
    for (std::uint64_t event = schedule.first; event < schedule.end(); ++event) {
      pods_.change(event, schedule.start());
    }
    pods_.forget_history();
    news_.open();
  }

  ServerResponse rehearse(const Schedule& schedule, Encoding encoding) {
    return streamed(encoding, [this, schedule, encoding](BodyWriter& out) {
      return send_each(&out, encoding, schedule.events,
                       [this, schedule](EventBytes& chunk, auto nth) {
                         pods_.append_rehearsal(chunk, schedule.first + nth, nth + 1);
                       });
    });
  }

  [[nodiscard]] Latency lateness() const { return lateness_.latency(); }

 private:
  Task<Result<void>> send_page(BodyWriter* out, Encoding encoding, Json list, std::size_t first,
                               std::size_t end) {
    constexpr std::size_t pods_between_turns = 8;
    std::vector<std::string> items(end - first);
    for (std::size_t nth = 0; nth < items.size(); ++nth) {
      pods_.append_pod(items[nth], first + nth, encoding);
      if (nth % pods_between_turns != 0) continue;
      if (auto resumed = co_await let_others_pass(); !resumed) co_return resumed;
    }
    const bool json = encoding == Encoding::json;
    std::string head = json ? to_text(list) : testkit::protobuf_list_head(list, items);
    const std::string tail = json ? "]}" : "";
    head.resize(head.size() - tail.size());
    co_return co_await send_each(out, encoding, items.size(),
                                 [&](EventBytes& chunk, std::size_t nth) {
                                   if (nth == 0) chunk.bytes = head;
                                   if (json)
                                     chunk.bytes.append(nth > 0 ? "," : "").append(items[nth]);
                                   if (!json)
                                     testkit::append_protobuf_item(chunk.bytes, items[nth]);
                                   if (nth + 1 == items.size()) chunk.bytes += tail;
                                 });
  }

  Task<Result<void>> list_and_follow(BodyWriter* out, Encoding encoding) {
    const std::uint64_t version = pods_.version();
    auto sent =
        co_await send_each(out, encoding, pods_.size(), [&](EventBytes& chunk, std::size_t index) {
          pods_.append_added(chunk, index);
          if (index + 1 == pods_.size()) PodSet::append_end_of_list(chunk, version);
        });
    if (!sent) co_return sent;
    co_return co_await follow(out, encoding, version);
  }

  Task<Result<void>> follow(BodyWriter* out, Encoding encoding, std::uint64_t sent) {
    EventBytes chunk{encoding};
    while (pods_.remembers(sent)) {
      while (sent < pods_.version() && chunk.bytes.size() < chunk_bytes) {
        const TimePoint due = pods_.append_change(chunk, ++sent);
        lateness_.add(now() - due);
      }
      if (chunk.bytes.empty()) news_.close();
      auto step = chunk.bytes.empty() ? news_.wait() : send_chunk(out, &chunk.bytes);
      if (auto stepped = co_await std::move(step); !stepped) co_return stepped;
    }
    chunk.add("ERROR", JsonObject{{"kind", "Status"},
                                  {"apiVersion", "v1"},
                                  {"status", "Failure"},
                                  {"message", "too old resource version"},
                                  {"reason", "Expired"},
                                  {"code", 410}});
    co_return co_await out->write(chunk.bytes);
  }

  PodSet pods_;
  Gate news_;
  Delays lateness_;
};

Task<Result<void>> relay(std::shared_ptr<HttpStream> stream, BodyWriter* out) {
  while (true) {
    const auto piece = co_await stream->read();
    if (!piece) co_return piece.error();
    if (piece->empty()) co_return Result<void>{};
    if (auto written = co_await out->write(*piece); !written) co_return written;
  }
}

std::optional<Key> pod_named_by(std::string_view path) {
  constexpr std::string_view start = "/api/v1/namespaces/";
  constexpr std::string_view middle = "/pods/";
  if (!path.starts_with(start)) return std::nullopt;
  path.remove_prefix(start.size());
  const auto split = path.find(middle);
  if (split == std::string_view::npos) return std::nullopt;
  return Key{std::string{path.substr(0, split)}, std::string{path.substr(split + middle.size())}};
}

/// Serves Pods for a few microseconds each, since it shares the machine with what is measured. The
/// test kit's server, which stores and edits real JSON, answers all else. One thread runs it.
class LoadServer {
 public:
  LoadServer(const ServerSetup& setup, Executor executor)
      : latency_(from_seconds(setup.latency_ms / 1000)),
        executor_(std::move(executor)),
        busy_(setup.pods) {}

  Task<Result<ServerResponse>> handle(ServerRequest request) {
    if (request.path() == orders_path) co_return obey(or_throw(from_text<Order>(request.body)));
    if (latency_ > Duration::zero()) {
      if (auto slept = co_await sleep_for(latency_); !slept) co_return slept.error();
    }
    if (const auto key = pod_named_by(request.path())) co_return busy_.one(*key, request);
    if (request.path() == "/api/v1/pods") {
      PodApi& api = request.query("labelSelector") == quiet_selector ? quiet_ : busy_;
      co_return request.query("watch") ? api.watch(request) : api.page(request);
    }
    HttpRequest passed_on{.method = request.method,
                          .target = request.target,
                          .headers = request.headers,
                          .body = std::move(request.body),
                          .timeout = no_hurry};
    auto opened = co_await rest_.transport()->open(std::move(passed_on));
    if (!opened) co_return opened.error();
    const std::shared_ptr<HttpStream> reply = std::move(*opened);
    ServerResponse response{reply->head().status, reply->head().headers};
    if (request.query("watch")) {
      response.stream = [reply](BodyWriter& out) { return relay(reply, &out); };
    } else {
      response.body = or_throw(co_await reply->read());
    }
    co_return response;
  }

 private:
  ServerResponse obey(const Order& order) {
    PodApi& api = order.lane == Lane::quiet ? quiet_ : busy_;
    switch (order.verb) {
      case Verb::play: playing_.spawn(executor_, api.play(order.schedule)); break;
      case Verb::hide: api.hide(order.schedule); break;
      case Verb::rehearse: return api.rehearse(order.schedule, order.encoding);
      case Verb::lateness: return ServerResponse::json(200, to_text(to_json(api.lateness())));
    }
    return {};
  }

  Duration latency_;
  Executor executor_;
  PodApi busy_;
  PodApi quiet_{{.count = quiet_pods}};
  testkit::SimulatedServer rest_{{.log_requests = false, .protobuf = true}};
  TaskGroup playing_;
};

}  // namespace

int serve() {
  std::string input;
  std::getline(std::cin, input);
  const testkit::Runner runner;
  LoadServer server{or_throw(from_text<ServerSetup>(input)), runner.executor()};

  const testkit::CertificateAuthority authority{"keelson-bench"};
  const testkit::KeyPair serving = authority.server();
  const HttpServer listener =
      or_throw(HttpServer::listen(runner.executor(), {.certificate = {.data = serving.certificate},
                                                      .key = {.data = serving.key},
                                                      .io_timeout = no_hurry,
                                                      .idle_timeout = no_hurry}));
  std::cout << to_text(to_json(ServerAddress{listener.url(), authority.certificate()})) << '\n'
            << std::flush;
  or_throw(runner.run(
      listener.run([&](ServerRequest request) { return server.handle(std::move(request)); }),
      no_hurry));
  return 0;
}

}  // namespace keelson::bench
