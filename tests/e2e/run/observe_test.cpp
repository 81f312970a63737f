#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>

#include <re2/re2.h>

#include "fixture.hpp"

namespace keelson::test::run {

TEST_CASE("/metrics has controller-runtime's names, and promtool reads it", "[metrics]") {
  const Keelson keelson{approver("metered")};
  REQUIRE(keelson.is_ready());
  cluster().apply(certificate_request("metered"));
  std::string text;
  REQUIRE(eventually([&] {
    text = keelson.get("/metrics").body;
    return RE2::PartialMatch(text, R"(\ncontroller_runtime_reconcile_total\{.*"success"\} [1-9])");
  }));

  const std::string loop = R"({controller="node-certificate-approver")";
  const std::string queue = loop + R"(,name="node-certificate-approver")";
  for (const std::string& series :
       Words{"controller_runtime_reconcile_total" + loop + R"(,result="error"})",
             "controller_runtime_reconcile_total" + loop + R"(,result="requeue"})",
             "controller_runtime_reconcile_total" + loop + R"(,result="requeue_after"})",
             "controller_runtime_reconcile_errors_total" + loop,
             "controller_runtime_terminal_reconcile_errors_total" + loop,
             "controller_runtime_reconcile_panics_total" + loop + "} 0",
             "controller_runtime_reconcile_timeouts_total" + loop + "} 0",
             "controller_runtime_reconcile_time_seconds_bucket" + loop + R"(,le="0.15"})",
             "controller_runtime_max_concurrent_reconciles" + loop,
             "controller_runtime_active_workers" + loop,
             "workqueue_depth" + queue,
             "workqueue_adds_total" + queue,
             "workqueue_retries_total" + queue,
             "workqueue_queue_duration_seconds_count" + queue,
             "workqueue_work_duration_seconds_count" + queue,
             "workqueue_unfinished_work_seconds" + queue,
             "workqueue_longest_running_processor_seconds" + queue,
             R"(rest_client_requests_total{code="200",host=")",
             R"(leader_election_master_status{name="metered"} 1)",
             "process_cpu_seconds_total ",
             "process_resident_memory_bytes "}) {
    CAPTURE(series);
    CHECK(contains(text, '\n' + series));
  }

  const auto promtool = optional_program("promtool", "tools/bin");
  if (!promtool) return;
  const auto checked =
      testkit::run_command({.args = {*promtool, "check", "metrics"}, .input = text});
  CAPTURE(checked);
  // 3 is advice on names, which gives way only to those that existing dashboards query.
  CHECK((checked.code == 0 || checked.code == 3));
  std::string advice = checked.err;
  RE2::GlobalReplace(&advice, R"((?m)^(csr_\w+|outbound_rpc)_count .*\n)", "");
  CHECK(advice.empty());
}

TEST_CASE("top shows why a key fails, and its Event reaches the cluster", "[top]") {
  cluster().kubectl({"create", "namespace", "troubled"});
  cluster().kubectl({"create", "configmap", "broken", "-n", "troubled"});
  const testkit::Runner runner;
  const testkit::ReservedPort port;
  Manager manager{cluster().config(),
                  {.namespaces = {"troubled"},
                   .listen = port.address(),
                   .log = Logger{LogFormat::text, LogLevel::off}}};
  manager.control<ConfigMap>("checker").backoff({1h, 1h}).reconcile(
      [](Ref<ConfigMap> map, Context ctx) -> Task<Result<Next>> {
        ctx.event(*map, EventType::warning, "Empty", "it has no data");
        co_return Error{Errc::failed, "no data in it"};
      });
  const auto running = runner.start(manager.run());

  std::string table;
  const bool shown = eventually([&] {
    table = testkit::run_command(keelson_command({"top", "--address", port.address()})).out;
    return contains(table, "troubled/broken");
  });
  CAPTURE(table);
  REQUIRE(shown);
  CHECK(
      RE2::PartialMatch(table, R"(\nchecker +active +0 +1 +0/1 +\S+/s +1 +1 +1 +1 +[1-9]\S*B\n)"));
  CHECK(RE2::PartialMatch(table, R"(\nConfigMap.* watching +1 )"));
  CHECK(
      RE2::PartialMatch(table, R"(\ntroubled/broken +checker +1 +- +\d+m +\w.*  no data in it\n)"));
  CHECK(eventually([] {
    const Json events = cluster().get({"events.events.k8s.io", "-n", "troubled"});
    return string_at(events, "/items/0/reportingController") == "checker";
  }));
}

}  // namespace keelson::test::run
