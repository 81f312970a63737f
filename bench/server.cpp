#include "bench/server.hpp"

#include <keelson/http_server.hpp>
#include <keelson/testkit/simulated_server.hpp>

#include <boost/json/monotonic_resource.hpp>

#include <iostream>
#include <thread>

#include "bench/pods.hpp"
#include "bench/usage.hpp"

namespace keelson::bench {
namespace {

/// Longer than any run: the server's work is bounded by the options, not by time.
constexpr Duration no_hurry = std::chrono::hours{24 * 365};

struct Addresses {
  std::string api;
  std::string authority;
  std::string orders;
};
BOOST_DESCRIBE_STRUCT(Addresses, (), (api, authority, orders))

class PodServer {
 public:
  explicit PodServer(const Options& options) {
    keys_.reserve(options.count);
    for (std::size_t index = 0; index < options.count; ++index) {
      boost::json::monotonic_resource arena{std::size_t{64} << 10U};
      Object pod{parse_json(pod_text(index, options.workloads), &arena).value()};
      keys_.push_back(pod.key());
      server_.put(std::move(pod.json));
    }
    server_.set_latency(std::chrono::duration_cast<Duration>(
        std::chrono::duration<double, std::milli>{options.server_latency_ms}));
  }

  [[nodiscard]] ClusterConfig config() { return server_.config(); }

  /// This blocks its thread, which has nothing else to do.
  Task<Result<ServerResponse>> obey(ServerRequest order) {
    const auto schedule = from_text<Schedule>(order.body);
    if (!schedule) co_return schedule.error();
    if (order.path() == "/prepare") server_.hold_watches();
    if (order.path() == "/release") server_.release_watches();
    play(*schedule);
    co_return ServerResponse::text(200, "done");
  }

 private:
  void play(const Schedule& schedule) {
    Json patch;
    Json& revision = patch.emplace_object()["metadata"]
                         .emplace_object()["labels"]
                         .emplace_object()[revision_label];
    for (std::uint64_t event = schedule.first; event < schedule.end(); ++event) {
      std::this_thread::sleep_until(schedule.due(event));
      revision = std::to_string(event);
      server_.patch(pod_kind_, keys_[pod_changed_by(event, keys_.size())], patch);
    }
  }

  Kind pod_kind_{"v1", "Pod"};
  testkit::SimulatedServer server_{{.log_requests = false}};
  std::vector<Key> keys_;
};

}  // namespace

int serve() {
  std::string input;
  std::getline(std::cin, input);
  PodServer pods{from_text<Options>(input).value()};
  const ClusterConfig cluster = pods.config();

  const testkit::Runner runner;
  const HttpServer orders = HttpServer::listen(runner.executor()).value();
  std::cout << to_text(to_json(
                   Addresses{cluster.server, cluster.certificate_authority.data, orders.url()}))
            << '\n'
            << std::flush;
  const auto ended = runner.run(
      orders.run([&](ServerRequest order) { return pods.obey(std::move(order)); }), no_hurry);
  return ended ? 0 : exit_with(ended.error());
}

ServerProcess::ServerProcess(const Options& options)
    : process_({.args = {"/proc/self/exe", std::string{serve_argument}},
                .input = to_text(to_json(options))}) {
  const bool answered = testkit::eventually(
      [&] { return process_.out().ends_with('\n') || !process_.running(); }, no_hurry);
  if (!answered || !process_.running()) {
    const testkit::Exit exit = process_.wait();
    throw std::runtime_error{"the server stopped with code " + std::to_string(exit.code) +
                             " (it needs about 12 kB of memory a Pod) " + exit.err};
  }
  const auto addresses = from_text<Addresses>(process_.out()).value();
  cluster_ = {.server = addresses.api,
              .certificate_authority = {.data = addresses.authority},
              .token = {.data = "bench"}};
  orders_ = Transport::create(runner_.executor(), {.server = addresses.orders}).value();
}

Duration ServerProcess::cpu_time() const { return bench::cpu_time(process_.pid()); }

void ServerProcess::order(std::string verb, const Schedule& schedule) const {
  HttpRequest request{.method = Method::post,
                      .target = std::move(verb),
                      .body = to_text(to_json(schedule)),
                      .timeout = no_hurry};
  const auto reply = runner_.run(orders_->send(std::move(request)), no_hurry);
  if (!reply.value().ok()) throw std::runtime_error{"the server failed: " + process_.err()};
}

}  // namespace keelson::bench
