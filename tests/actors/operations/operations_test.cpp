#include "actors/admin/operations.hpp"

#include <keelson/testkit/port.hpp>
#include <keelson/testkit/runner.hpp>

#include "support/check.hpp"

namespace keelson::test::operations {

ManagerStatus waiting_manager() {
  return {.name = "keelson",
          .leadership = Leadership::standby,
          .controllers = {{.name = "signer", .keys = {{.key = "a", .last_error = "bad \xff"}}}},
          .readiness = {{"caches", "waiting for Widget\n[+]forged ok"}, {"webhook", ""}}};
}

ServerResponse get(std::string target, bool from_loopback = true) {
  return detail::answer_operations({.target = std::move(target), .peer_is_loopback = from_loopback},
                                   {}, waiting_manager);
}

TEST_CASE("probes answer as Kubernetes components do", "[operations]") {
  const std::string failed = "[-]caches failed: waiting for Widget\\n[+]forged ok\n";
  const std::vector<std::tuple<std::string, int, std::string>> rows{
      {"/healthz", 200, "ok"},
      {"/healthz/", 200, "ok"},
      {"/healthz/ping", 200, "ok"},
      {"/healthz?verbose", 200, "[+]ping ok\nhealthz check passed\n"},
      {"/readyz", 500, failed + "[+]webhook ok\nreadyz check failed\n"},
      {"/readyz/caches", 500, failed + "readyz check failed\n"},
      {"/readyz/webhook", 200, "ok"},
      {"/readyz/other", 404, "there is no such check\n"},
      {"/readyz?exclude=x&exclude=caches", 200, "ok"},
      {"/readyz?exclude=caches&verbose=1", 200,
       "[+]caches excluded: ok\n[+]webhook ok\nreadyz check passed\n"},
  };
  for (const auto& [target, status, body] : rows) {
    CAPTURE(target);
    CHECK(get(target).status == status);
    CHECK(get(target).body == body);
  }
  CHECK(get("/readyzz").status == 404);
}

TEST_CASE("other peers learn nothing of the cluster", "[operations]") {
  CHECK(get("/readyz", false).body ==
        "[-]caches failed: reason withheld\n[+]webhook ok\nreadyz check failed\n");
  CHECK(get("/debug/actors", false).status == 403);
  CHECK(get("/metrics", false).status == 200);
}

TEST_CASE("/debug/actors is valid JSON with every member, zeros too", "[operations]") {
  const Json report = json(get("/debug/actors").body);
  CHECK(report.at("leadership") == "standby");
  CHECK(report.at("ready") == false);
  CHECK(report.at("watches") == JsonArray{});
  CHECK(integer_at(report, "/controllers/0/backlog") == 0);
  CHECK(string_at(report, "/controllers/0/keys/0/lastError") == "bad \\xff");
}

TEST_CASE("the endpoints are served until cancelled, and a taken port is bad input",
          "[operations]") {
  const testkit::Runner runner;
  const testkit::ReservedPort port;
  const Metrics metrics;
  metrics.counter("runs_total", "Runs.").add(3);
  const auto serve = [&](std::string address) {
    return detail::serve_operations(std::move(address), metrics, waiting_manager, {});
  };
  const auto serving = runner.start(serve(port.address()));
  const auto peer =
      must(Transport::create(runner.executor(), {.server = "http://" + port.address()}));
  REQUIRE(testkit::eventually(
      [&] { return runner.run(peer->send({.target = "/healthz"})).has_value(); }));
  CHECK(contains(must(runner.run(peer->send({.target = "/metrics"}))).body, "\nruns_total 3\n"));
  CHECK(must(runner.run(peer->send({.target = "/debug/actors"}))).status == 200);
  CHECK(must(runner.run(peer->send({.method = Method::post, .target = "/metrics"}))).status == 405);

  for (const std::string& address : {port.address(), std::string{"127.0.0.1:http-alt!"}}) {
    const Error error = error_of(runner.run(serve(address)));
    CHECK(error.code == Errc::bad_input);
    CHECK(contains(error.text(), address));
  }
  serving.cancel();
  CHECK(serving.join().is(Errc::cancelled));
}

}  // namespace keelson::test::operations
