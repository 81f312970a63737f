#include "e2e/gcp/drop_in.hpp"

namespace keelson::test {
namespace {

using Texts = std::vector<std::string>;

struct DirectPath : DropIn {
  DirectPath() {
    static int namespaces = 0;
    ns = fmt::format("team-{}", ++namespaces);
    run(admin.create(Namespace{.metadata = {.name = ns}}));
    static_cast<void>(runner.run(admin.remove<ConfigMap>(published_key)));
    answer_with("permittedMappings");
    google.put("/sync", "");
    add_node(ns);
  }
  DirectPath(const DirectPath&) = delete;
  DirectPath& operator=(const DirectPath&) = delete;
  ~DirectPath() {
    static_cast<void>(runner.run(admin.remove_all(kind_of<ServiceAccount>(), {.ns = ns})));
  }

  void start(std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"--direct-path", "--set=loops.node-syncer.min_interval=100ms",
                                 "--set=loops.service-account-verifier.hms_qps=0"});
    DropIn::start({"service-account-verifier", "node-syncer"}, flags);
  }

  void answer_with(const std::string& list) {
    google.on("/authorize", [list](const ServerRequest& request) {
      const JsonObject answer{{list, json(request.body).at("requestedMappings")}};
      return ServerResponse::json(200, to_text(answer));
    });
  }

  void claim(const std::string& account, const std::string& email) const {
    run(admin.apply(
        ServiceAccount{.metadata = {.name = account,
                                    .ns = ns,
                                    .annotations = {{"iam.gke.io/gcp-service-account", email}}}}));
  }
  void remove_pod(const std::string& name) const {
    run(admin.remove<Pod>({ns, name}, {.grace_period_seconds = 0}));
  }

  std::string published() const {
    const auto found = runner.run(admin.get<ConfigMap>(published_key));
    if (!found || !found->binary_data.contains(member)) return "absent";
    return found->binary_data.at(member).value;
  }
  bool publishes(const std::string& text) const {
    return eventually([&] { return published() == text; });
  }
  std::string pair(const std::string& account, const std::string& email) const {
    return fmt::format(R"({{"{}/{}":"{}"}})", ns, account, email);
  }

  /// The sets that were sent, once there are at least `least` of them.
  Texts syncs(std::size_t least) const {
    REQUIRE(eventually([&] { return google.calls("/sync") >= least; }));
    Texts sets;
    for (const std::string& body : google.bodies("/sync")) {
      const Json sent = json(body);
      CHECK(string_at(sent, "/nodeName") == ns);
      CHECK(string_at(sent, "/nodeZone") == "europe-west1-b");
      sets.push_back(to_text(sent.at("gsaEmails")));
    }
    return sets;
  }

  /// The verbs with which the loops have written the ConfigMap.
  Texts writes() const {
    Texts verbs;
    const auto log = cluster().audit_log();
    for (std::size_t at = audit_start; at < log.size(); ++at) {
      if (log[at].resource == "configmaps" && log[at].is_write() &&
          log[at].user == installed->user()) {
        verbs.push_back(log[at].verb);
      }
    }
    return verbs;
  }

  static constexpr const char* member = "permitted-ksa-to-gsa-pairs";
  Key published_key{"kube-system", "verified-ksa-to-gsa"};
  std::string ns;  ///< Also the name of the Node.
  std::size_t audit_start = cluster().audit_log().size();
};

TEST_CASE_METHOD(
    DirectPath,
    "a pair is published and synced while it is permitted, and withdrawn when it is denied",
    "[verifier]") {
  claim("web", "g@p");
  add_pod({ns, "a"}, ns, "web");
  start({"--set=loops.service-account-verifier.recheck=300ms"});
  CHECK(publishes(pair("web", "g@p")));
  CHECK(syncs(1) == Texts{R"(["g@p"])"});
  CHECK(
      json(google.bodies("/authorize").at(0)) ==
      json(fmt::format(
          R"({{"requestedMappings": [{{"knsName": "{}", "ksaName": "web", "gsaEmail": "g@p"}}]}})",
          ns)));
  answer_with("deniedMappings");
  CHECK(publishes("{}"));
  CHECK(syncs(2) == Texts{R"(["g@p"])", "[]"});
  answer_with("permittedMappings");
  CHECK(publishes(pair("web", "g@p")));
}

TEST_CASE_METHOD(DirectPath, "an answer about another pair changes nothing and is asked for again",
                 "[verifier]") {
  claim("web", "g@p");
  start();
  REQUIRE(publishes(pair("web", "g@p")));
  google.put("/authorize",
             R"({"permittedMappings": [{"knsName": "x", "ksaName": "db", "gsaEmail": "h@p"}]})");
  claim("db", "h@p");
  REQUIRE(asked_again("/authorize", 3));
  CHECK(published() == pair("web", "g@p"));
}

TEST_CASE_METHOD(DirectPath,
                 "a changed annotation ends its grant at once, though the authorizer hangs",
                 "[verifier]") {
  claim("web", "g@p");
  add_pod({ns, "a"}, ns, "web");
  start();
  REQUIRE(publishes(pair("web", "g@p")));
  syncs(1);
  google.slow("/authorize", 1h);
  claim("web", "h@p");
  CHECK(publishes("{}"));
  CHECK(syncs(2).back() == "[]");
  CHECK_FALSE(contains(process->err(), "authorizing h@p"));
  process.reset();
}

TEST_CASE_METHOD(DirectPath, "a restart with 100 published pairs never publishes or syncs fewer",
                 "[verifier]") {
  for (int index = 0; index < 100; ++index) {
    const std::string name = fmt::format("a{}", index);
    claim(name, name + "@p");
    add_pod({ns, name}, ns, name);
  }
  start();
  syncs(1);
  REQUIRE(eventually([&] { return std::ranges::count(published(), '@') == 100; }));
  const ConfigMap before = run(admin.get<ConfigMap>(published_key));

  google.slow("/authorize", 30ms);
  SECTION("with a slow authorizer") {}
  SECTION("with one that is down") { google.fail("/authorize", 503); }
  start();
  const Texts sets = syncs(2);
  CHECK(std::ranges::all_of(
      sets, [](const std::string& set) { return std::ranges::count(set, '@') == 100; }));
  CHECK(google.calls("/authorize") >= 200);
  CHECK(run(admin.get<ConfigMap>(published_key)) == before);

  run(admin.remove<ServiceAccount>({ns, "a0"}));
  CHECK(eventually([&] { return std::ranges::count(published(), '@') == 99; }));
}

TEST_CASE_METHOD(
    DirectPath,
    "the ConfigMap is restored after deletion and a storm of edits, and is never deleted",
    "[verifier]") {
  claim("web", "g@p");
  start();
  const std::string wanted = pair("web", "g@p");
  REQUIRE(publishes(wanted));
  run(admin.remove<ConfigMap>(published_key));
  CHECK(publishes(wanted));

  const auto edits_meet_an_update = [&] {
    for (int burst = 0; burst < 20; ++burst) {
      const ConfigMap edit{.data = {{"theirs", "kept"}},
                           .binary_data = {{member, {std::to_string(burst)}}}};
      run(admin.patch<ConfigMap>(published_key, Patch::merge(to_json(edit))));
    }
    return std::ranges::any_of(cluster().audit_log(), [](const testkit::AuditEntry& entry) {
      return entry.resource == "configmaps" && entry.verb == "update" && entry.status == 409;
    });
  };
  REQUIRE(eventually(edits_meet_an_update));
  CHECK(publishes(wanted));
  CHECK(run(admin.get<ConfigMap>(published_key)).data == StringMap{{"theirs", "kept"}});
  CHECK(std::ranges::count(writes(), "delete") == 0);
}

TEST_CASE_METHOD(DirectPath, "a ConfigMap that refuses a revocation is deleted and made again",
                 "[verifier]") {
  claim("web", "g@p");
  start();
  REQUIRE(publishes(pair("web", "g@p")));
  run(admin.patch<ConfigMap>(published_key, Patch::merge(json(R"({"immutable": true})"))));
  claim("web", "");
  CHECK(publishes("{}"));
  installed->check_least_privilege();
}

TEST_CASE_METHOD(DirectPath,
                 "two Pods that share an account make one sync, and their deletion one more",
                 "[syncer]") {
  claim("web", "g@p");
  add_pod({ns, "a"}, ns, "web");
  Duration delay{};
  SECTION("at once") { start(); }
  SECTION("after the delay") {
    delay = 2s;
    start({"--delay-direct-path-gsa-remove", "--set=loops.node-syncer.removal_delay=2s"});
  }
  syncs(1);
  add_pod({ns, "b"}, ns, "web");
  remove_pod("a");
  const auto removed = std::chrono::steady_clock::now();
  remove_pod("b");
  CHECK(syncs(2) == Texts{R"(["g@p"])", "[]"});
  CHECK(std::chrono::steady_clock::now() - removed >= delay);
}

TEST_CASE_METHOD(DirectPath, "a set that empties while the loop is down is sent after the restart",
                 "[syncer]") {
  claim("web", "g@p");
  add_pod({ns, "a"}, ns, "web");
  start();
  REQUIRE(publishes(pair("web", "g@p")));
  syncs(1);
  REQUIRE(process->terminate().code == 0);
  process.reset();
  remove_pod("a");
  start();
  CHECK(syncs(2) == Texts{R"(["g@p"])", "[]"});
}

TEST_CASE_METHOD(DirectPath, "a Pod counts once it is bound, and a failed sync is repeated",
                 "[syncer]") {
  claim("web", "g@p");
  add_pod({ns, "a"}, "", "web");
  google.fail("/sync", 503, 1);
  start();
  REQUIRE(publishes(pair("web", "g@p")));
  CHECK(google.calls("/sync") == 0);
  run(admin.post<Ignored>(
      kind_of<Pod>(), {ns, "a"},
      json(fmt::format(R"({{"apiVersion": "v1", "kind": "Binding", "metadata": {{"name": "a"}},
                                                "target": {{"name": "{}"}}}})",
                       ns)),
      {.subresource = "binding"}));
  CHECK(syncs(2) == Texts{R"(["g@p"])", R"(["g@p"])"});
}

}  // namespace
}  // namespace keelson::test
