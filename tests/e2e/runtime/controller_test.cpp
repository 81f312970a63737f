#include <keelson/kinds/apps.hpp>
#include "support/cluster.hpp"
#include "support/rig.hpp"

#include <fmt/format.h>

namespace keelson::test {
namespace {

std::string crd_for(std::string_view kind, std::string_view plural) {
  return fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}.example.com}}
spec:
  group: example.com
  scope: Namespaced
  names: {{kind: {0}, plural: {1}}}
  versions:
  - {{name: v1, served: true, storage: true, subresources: {{status: {{}}}},
     schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}
)",
                     kind, plural);
}

/// A manager with one loop that applies whatever the test asks it to.
class Applier {
 public:
  explicit Applier(bool skip_idle = true) {
    controller_ = manager_.control_keys("applier")
                      .options({.skip_idle_applies = skip_idle})
                      .reads<DaemonSet>()
                      .reads(Kind{"apps/v1", "StatefulSet"})
                      .reconcile([this](Key, Context ctx) -> Task<Result<Next>> {
                        auto applying = status_ ? ctx.client().apply_status(wanted_)
                                                : ctx.client().apply(wanted_, options);
                        const auto applied = co_await std::move(applying);
                        done_.add(applied ? "applied" : applied.error().text());
                        co_return Next::idle();
                      });
    running_ = runner_.start(manager_.run());
  }

  WriteOptions options;

  /// Whether the apply reached the server.
  bool sends(const Json& wanted, bool status = false) {
    const double before = patches();
    const std::size_t count = done_.size();
    wanted_ = Object{wanted};
    status_ = status;
    controller_->wake({"", "key"});
    REQUIRE(eventually([&] { return done_.size() > count; }));
    REQUIRE(done_.lines().back() == "applied");
    return patches() > before;
  }

  void catch_up(const std::string& name, bool stateful = false) const {
    const std::string version{
        string_at(cluster().get({stateful ? "statefulset" : "daemonset", name}),
                  "/metadata/resourceVersion")};
    REQUIRE(eventually([&] {
      const auto entry =
          stateful ? stateful_sets_.entry({"default", name}) : sets_.entry({"default", name});
      return entry && entry->resource_version() == version;
    }));
  }

 private:
  [[nodiscard]] double patches() const {
    double total = 0;
    std::istringstream lines{manager_.options().metrics.render()};
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("rest_client_requests_total") && contains(line, "PATCH"))
        total += std::stod(line.substr(line.rfind(' ')));
    }
    return total;
  }

  testkit::Runner runner_;
  Journal done_;
  Object wanted_;
  bool status_ = false;
  Manager manager_{cluster().config(), {.log = Journal{}.logger()}};
  Store<DaemonSet> sets_ = manager_.watch<DaemonSet>();
  EntryStore stateful_sets_ = manager_.watch(Kind{"apps/v1", "StatefulSet"});
  std::optional<Controller> controller_;
  std::optional<testkit::Background> running_;
};

Json a_daemon_set(const char* name) {
  Json set = json(
      R"({"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"labels":{"a":"b","dropped":"soon"}},
    "spec":{"selector":{"matchLabels":{"a":"b"}},"template":{"metadata":{"labels":{"a":"b"}},"spec":{
      "hostNetwork":false,"tolerations":[{"operator":"Exists"}],"volumes":[{"name":"v","emptyDir":{}}],
      "containers":[{"name":"app","image":"app:1","args":["x"],"ports":[{"containerPort":80}],
        "resources":{"requests":{"cpu":"0.5","memory":"1024Mi"}},
        "env":[{"name":"A","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}]}]}}}})");
  set.at("metadata").as_object()["name"] = name;
  return set;
}

TEST_CASE("an apply that would change nothing sends no request, even after a restart", "[apply]") {
  Json wanted = a_daemon_set("idle");
  Json status = wanted;
  status.as_object()["status"] =
      json(R"({"numberReady":1,"conditions":[{"type":"A","status":"True"}]})");
  {
    Applier first;
    CHECK(first.sends(wanted));
    CHECK_FALSE(first.sends(wanted));
    CHECK(first.sends(status, true));
  }
  CHECK(Applier{false}.sends(wanted));

  cluster().kubectl({"annotate", "daemonset", "idle", "someone=else"});
  Applier restarted;
  CHECK_FALSE(restarted.sends(wanted));
  CHECK_FALSE(restarted.sends(status, true));

  cluster().kubectl({"set", "image", "daemonset/idle", "app=drifted"});
  restarted.catch_up("idle");
  CHECK(restarted.sends(wanted));
  CHECK_FALSE(restarted.sends(wanted));
  wanted.at("metadata").at("labels").as_object().erase("dropped");
  CHECK(restarted.sends(wanted));

  const Json stored = cluster().get({"daemonset", "idle"});
  CHECK(string_at(stored, "/spec/template/spec/containers/0/image") == "app:1");
  CHECK(stored.at_pointer("/metadata/labels") == json(R"({"a":"b"})"));
  CHECK(string_at(stored, "/metadata/annotations/someone") == "else");
}

TEST_CASE("an apply under a field manager of its own can withdraw every field", "[apply]") {
  Json wanted = a_daemon_set("withdrawn");
  Applier applier;
  REQUIRE(applier.sends(wanted));
  wanted = json(R"({"apiVersion":"apps/v1","kind":"DaemonSet",
                    "metadata":{"name":"withdrawn","annotations":{"mine":"yes"}}})");
  applier.options.field_manager = "guest";
  CHECK(applier.sends(wanted));
  CHECK_FALSE(applier.sends(wanted));
  wanted.at("metadata").as_object().erase("annotations");
  CHECK(applier.sends(wanted));
  CHECK(string_at(cluster().get({"daemonset", "withdrawn"}), "/metadata/annotations/mine").empty());
}

TEST_CASE("an apply that ownership cannot judge is sent once, until it could matter", "[apply]") {
  const Json wanted = json(R"({"apiVersion":"apps/v1","kind":"StatefulSet",
    "metadata":{"name":"db","labels":{"a":"b"}},
    "spec":{"replicas":1,"selector":{"matchLabels":{"a":"b"}},
      "template":{"metadata":{"labels":{"a":"b"}},"spec":{"containers":[{"name":"db","image":"db"}]}},
      "volumeClaimTemplates":[{"metadata":{"name":"data"},
        "spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}]}})");
  Applier applier;
  REQUIRE(applier.sends(wanted));
  const auto sends_after = [&](const char* patch, const char* subresource = "") {
    cluster().kubectl(
        {"patch", "statefulset/db", "--type=merge", "-p", patch, "--subresource", subresource});
    applier.catch_up("db", true);
    return applier.sends(wanted);
  };
  CHECK_FALSE(sends_after(R"({"status":{"replicas":1}})", "status"));
  CHECK_FALSE(sends_after(R"({"metadata":{"labels":{"theirs":"yes"}}})"));
  CHECK(sends_after(R"({"metadata":{"labels":{"a":"drifted"}}})"));
  CHECK(sends_after(R"({"spec":{"replicas":5}})"));
  CHECK_FALSE(sends_after(R"({"status":{"replicas":2}})", "status"));
}

TEST_CASE("two loops that apply parts of one status both rest, in whatever order they start",
          "[apply]") {
  cluster().apply(crd_for("Pair", "pairs"));
  cluster().apply("{apiVersion: example.com/v1, kind: Pair, metadata: {name: p}}");
  const auto run_with = [](const Lines& loops) {
    const testkit::Runner runner{2};
    const Journal runs;
    Manager manager{cluster().config(), {.name = "pairs", .log = Journal{}.logger()}};
    for (const std::string& loop : loops) {
      manager.control(loop, Kind{"example.com/v1", "Pair"})
          .reconcile([&runs, loop](Ref<Object>, Context ctx) -> Task<Result<Next>> {
            Object wanted{
                json(R"({"apiVersion":"example.com/v1","kind":"Pair","metadata":{"name":"p"}})")};
            wanted.json.as_object()["status"].emplace_object()[loop] = true;
            must(co_await ctx.client().apply_status(wanted));
            runs.add(loop);
            co_return Next::idle();
          });
    }
    const auto managing = runner.start(manager.run());
    for (const std::string& loop : loops) REQUIRE(runs.reaches(loop));
    CHECK(consistently([&] { return runs.size() <= 8; }, 500ms));
    return cluster().get({"pair", "p", "--show-managed-fields"});
  };
  // Alone, a loop owns its fields under the manager's name.
  CHECK(contains(to_text(run_with({"left"})), R"("manager":"pairs")"));
  const Json converged = run_with({"left", "right"});
  CHECK(converged.at("status") == json(R"({"left":true,"right":true})"));
  CHECK(run_with({"right", "left"}) == converged);
  CHECK(run_with({"left", "right"}) == converged);
}

TEST_CASE("a kind may arrive after start, vanish and return", "[crd]") {
  const testkit::Runner runner{2};
  const Journal seen;
  const Kind kind{"example.com/*", "Comet"};
  Manager manager{cluster().config(), {.watch_tuning = brisk_tuning, .log = Journal{}.logger()}};
  manager.control("comets", kind).reconcile([&](Key key, Context ctx) -> Task<Result<Next>> {
    seen.add((must(co_await ctx.find(kind, key)) ? "+" : "-") + key.name);
    co_return Next::idle();
  });
  const auto managing = runner.start(manager.run());
  const auto awaited = [&] {
    return eventually([&] {
      return contains(manager.status().readiness.at(0).problem,
                      "waiting for Comet.example.com: the cluster does not serve Comet");
    });
  };
  const auto install = [&](const std::string& name) {
    cluster().apply(crd_for("Comet", "comets"));
    cluster().apply("{apiVersion: example.com/v1, kind: Comet, metadata: {name: " + name + "}}");
    CHECK(seen.reaches("+" + name));
    CHECK(eventually([&] { return manager.status().ready(); }));
  };
  CHECK(awaited());
  install("first");
  cluster().kubectl({"delete", "crd", "comets.example.com"});
  CHECK(seen.reaches("-first"));
  CHECK(awaited());
  install("second");
}

struct TallyStatus {
  int count = 0;
};
BOOST_DESCRIBE_STRUCT(TallyStatus, (), (count))
struct Tally {
  static constexpr std::string_view api_version = "example.com/v1", kind = "Tally";
  ObjectMeta metadata;
  TallyStatus status;
};
BOOST_DESCRIBE_STRUCT(Tally, (), (metadata, status))

TEST_CASE(
    "the reconcile after a status write reads that status, and a mistyped object spares the rest",
    "[own-writes]") {
  cluster().apply(crd_for("Tally", "tallies"));
  cluster().apply(
      "{apiVersion: example.com/v1, kind: Tally, metadata: {name: good}, spec: {kept: "
      "9007199254740993}}");
  cluster().apply("{apiVersion: example.com/v1, kind: Tally, metadata: {name: bad}}");
  cluster().kubectl({"patch", "tally", "bad", "--subresource=status", "--type=merge", "-p",
                     R"({"status":{"count":"many"}})"});
  const testkit::Runner runner{2};
  const Journal log;
  std::atomic<int> writes = 0;
  std::atomic<int> stale = 0;
  Manager manager{cluster().config(), {.log = log.logger()}};
  manager.control<Tally>("tallies").reconcile(
      [&](Ref<Tally> seen, Context ctx) -> Task<Result<Next>> {
        if (seen->status.count != writes) ++stale;
        if (writes == 100) co_return Next::idle();
        Tally next = *seen;
        ++next.status.count;
        if (auto written = co_await ctx.client().update_status(next); !written)
          co_return written.error();
        ++writes;
        co_return Next::after(0s);
      });
  const auto managing = runner.start(manager.run());
  REQUIRE(eventually([&] { return writes == 100; }));
  CHECK(stale == 0);
  CHECK(integer_at(cluster().get({"tally", "good"}), "/spec/kept") == 9007199254740993);
  CHECK(log.count("decoding default/bad: .status.count: expected an integer") == 1);
}

}  // namespace
}  // namespace keelson::test
