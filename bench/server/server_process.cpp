#include "bench/server/server_process.hpp"

#include "bench/common/failure.hpp"

namespace keelson::bench {

ServerProcess::ServerProcess(const ServerSetup& setup)
    : process_({.args = {"/proc/self/exe", std::string{serve_argument}},
                .input = to_text(to_json(setup))}) {
  const bool answered =
      testkit::eventually([&] { return process_.out().ends_with('\n') || !process_.running(); });
  if (!answered || !process_.running()) {
    throw Failure{"the load server did not start: " + process_.err()};
  }
  const auto address = or_throw(from_text<ServerAddress>(process_.out()));
  cluster_ = {.server = address.url,
              .certificate_authority = {.data = address.authority},
              .token = {.data = "bench"}};
  orders_ = or_throw(Transport::create(runner_.executor(), cluster_));
}

std::string ServerProcess::give(const Order& order) const {
  HttpResponse reply = or_throw(runner_.run(orders_->send({.method = Method::post,
                                                           .target = std::string{orders_path},
                                                           .body = to_text(to_json(order))})));
  if (!reply.ok()) throw Failure{"the load server failed: " + process_.err()};
  return std::move(reply.body);
}

Latency ServerProcess::lateness(Lane lane) const {
  return or_throw(from_text<Latency>(give({.verb = Verb::lateness, .lane = lane})));
}

}  // namespace keelson::bench
