#include <keelson/events.hpp>

#include "fixture.hpp"

namespace keelson::test::run {
namespace {

JsonArray events_with(const std::string& reason) {
  return cluster()
      .get({"events.events.k8s.io", "-A", "--field-selector", "reason=" + reason})
      .at("items")
      .as_array();
}

}  // namespace

TEST_CASE("repeated Events become one series, whose count is written on stop", "[events]") {
  const testkit::Runner runner;
  const EventRecorder recorder{"host_1"};
  const auto running =
      runner.start(recorder.run(must(Client::create(runner.executor(), cluster().config()))));
  const EventReport report{.regarding = {Kind{"v1", "ConfigMap"}, {"kube-public", "app"}, "uid-1"},
                           .type = EventType::warning,
                           .reason = "Repeated",
                           .note = "it broke"};
  recorder.record("example.com/checker", report);
  REQUIRE(eventually([] { return events_with("Repeated").size() == 1; }));
  recorder.record("example.com/checker", report);
  REQUIRE(
      eventually([] { return integer_at(events_with("Repeated").at(0), "/series/count") == 2; }));
  for (int i = 0; i < 500; ++i) recorder.record("example.com/checker", report);
  recorder.stop();
  must(running.join());

  const JsonArray events = events_with("Repeated");
  REQUIRE(events.size() == 1);
  CHECK(integer_at(events[0], "/series/count") == 502);
  CHECK(string_at(events[0], "/metadata/namespace") == "kube-public");
  CHECK(events[0].at("reportingController") == "example.com/checker");
  CHECK(events[0].at("reportingInstance") == "host_1");
  CHECK(events[0].at("type") == "Warning");
  CHECK(contains(cluster().kubectl({"events", "-n", "kube-public", "--for", "configmap/app"}),
                 "it broke"));
}

TEST_CASE("the server takes an Event whatever its names and lengths", "[events]") {
  std::string long_note = "x";
  for (int i = 0; i < 1000; ++i) long_note += "é";
  const Words names{"system:Node:é..a", ":::", std::string(253, 'a'), "a.-b"};

  const testkit::Runner runner;
  const EventRecorder recorder{std::string(300, 'h')};
  for (const std::string& name : names) {
    recorder.record(name + " loop/" + name,
                    {.regarding = {Kind{"rbac.authorization.k8s.io/v1", "ClusterRole"}, {"", name}},
                     .reason = "Awkward",
                     .note = name == ":::" ? std::string(1024, '\xff') : long_note,
                     .action = ""});
  }
  recorder.stop();
  must(runner.run(recorder.run(must(Client::create(runner.executor(), cluster().config())))));

  std::set<std::string> regarded;
  for (const Json& event : events_with("Awkward")) {
    const std::string name{string_at(event, "/regarding/name")};
    regarded.insert(name);
    CHECK(string_at(event, "/metadata/namespace") == "default");
    if (name != ":::") CHECK(string_at(event, "/note") == long_note.substr(0, 1023));
  }
  CHECK(regarded == std::set<std::string>{names.begin(), names.end()});
}

}  // namespace keelson::test::run
