#include <keelson/election.hpp>
#include <keelson/kinds/coordination.hpp>
#include <keelson/testkit/port.hpp>
#include "e2e/installed.hpp"
#include "identity_support/api.hpp"

#include <atomic>
#include <csignal>
#include <iostream>
#include <thread>

namespace keelson::test::shards {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

constexpr std::size_t shard_count = 12;
constexpr std::size_t concurrency = 4;

/// The approver as `keelson manifests` installs it. Each replica has those rights, under a user
/// name of its own for the audit log.
class Replicas {
 public:
  explicit Replicas(const Api& api) : api_(&api) {
    for (const char* sort : {"ClusterRoleBinding", "RoleBinding"}) {
      const Kind kind{"rbac.authorization.k8s.io/v1", sort};
      for (Object& binding : api.run(api.admin.list(kind))) {
        if (string_at(binding.json, "/subjects/0/namespace") != installed_.ns()) continue;
        binding.json.at("subjects")
            .as_array()
            .push_back(json(R"({"kind":"Group","name":"replicas"})"));
        api.run(api.admin.update(binding));
      }
    }
  }
  Replicas(const Replicas&) = delete;
  Replicas& operator=(const Replicas&) = delete;
  ~Replicas() {
    if (std::uncaught_exceptions() == 0) return;
    for (const auto& [name, replica] : all_) std::cerr << name << ":\n" << replica.process->err();
  }

  void start(const std::string& name, std::size_t shards = shard_count) {
    Replica& replica = all_[name];
    replica.process.emplace(keelson_command(
        {"run", "--config", installed_.config(), "--kubeconfig",
         cluster().kubeconfig_for(name, {"replicas"}), "--set", "election.identity=" + name,
         "--set", "http.listen=" + replica.port.address(), "--set", "runtime.threads=2", "--set",
         fmt::format("election.shards={}", shards)}));
  }
  [[nodiscard]] const testkit::Process& operator[](const std::string& name) const {
    return all_.at(name).process.value();
  }
  [[nodiscard]] std::string top(const std::string& name) const {
    return testkit::run_command(keelson_command({"top", "--address", all_.at(name).port.address()}))
        .out;
  }

  /// Waits until these replicas, and no others, have a seat and an equal part of the shards.
  void await_spread(const Names& names, std::string_view after,
                    std::size_t shards = shard_count) const {
    std::map<std::string, std::size_t> wanted;
    for (const std::string& name : names) wanted[name] = 1 + (shards / names.size());
    const auto start = std::chrono::steady_clock::now();
    const bool spread = eventually([&] {
      std::map<std::string, std::size_t> held;
      for (const Lease& lease : api_->run(api_->admin.list<Lease>({.ns = installed_.ns()}))) {
        if (lease.metadata.name != "shared") ++held[lease.spec.holder_identity];
      }
      return held == wanted;
    });
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    INFO("spread " << took.count() << " s after " << after);
    REQUIRE(spread);
  }

 private:
  struct Replica {
    testkit::ReservedPort port;
    std::optional<testkit::Process> process;
  };
  const Api* api_;
  Installed installed_{
      {"--controllers", "node-certificate-approver", "--set", "election.name=shared", "--set",
       fmt::format("election.shards={}", shard_count), "--set", "election.lease_duration=5s",
       "--set", "election.renew_deadline=4s", "--set", "election.retry_period=500ms", "--set",
       fmt::format("loops.node-certificate-approver.concurrency={}", concurrency)}};
  std::map<std::string, Replica> all_;
};

/// Files kubelets' requests, each of which takes one write to approve.
class Requests {
 public:
  explicit Requests(const Api& api) : api_(&api) {}

  void file() {
    const Csr request{.metadata = {.name = fmt::format("request-{}", filed_++)}, .spec = spec_};
    api_->run(api_->admin.create(request));
  }
  /// Until the result is destroyed.
  [[nodiscard]] std::jthread keep_filing() {
    return std::jthread{[this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(25ms)) file();
    }};
  }
  [[nodiscard]] std::size_t filed() const { return filed_; }
  /// Waits for all that have been filed so far.
  [[nodiscard]] bool are_approved() const {
    const std::size_t wanted = filed_;
    return eventually([&] {
      std::size_t approved = 0;
      for (const Csr& csr : api_->run(api_->admin.list<Csr>())) {
        if (std::stoul(csr.metadata.name.substr(std::size("request"))) >= wanted) continue;
        if (csr.status.conditions.size() == 1 && csr.status.conditions[0].type == "Approved")
          ++approved;
      }
      return approved == wanted;
    });
  }

 private:
  const Api* api_;
  CertificateSigningRequestSpec spec_ = client_spec(request_pem(node_subject("n1")), "");
  std::atomic<std::size_t> filed_ = 0;
};

/// The approvals in the audit log, judged against the writes to the shards' Leases around them.
struct Approvals {
  std::map<std::string, std::size_t> by_holder;
  std::vector<testkit::AuditEntry> by_others;
  std::size_t stored = 0;

  Approvals() {
    std::map<std::string, std::string> holders;
    for (const testkit::AuditEntry& entry : cluster().audit_log()) {
      if (!entry.is_write()) continue;
      if (entry.resource == "leases" && entry.verb != "delete" && entry.status < 300)
        holders[entry.name] = entry.user;
      if (entry.resource != "certificatesigningrequests/approval") continue;
      if (entry.status == 200) ++stored;
      const std::size_t shard = shard_of({.name = entry.name}, shard_count);
      if (holders[fmt::format("shared-shard-{}", shard)] == entry.user) {
        ++by_holder[entry.user];
      } else {
        by_others.push_back(entry);
      }
    }
  }
};

TEST_CASE("three replicas share the work, through a stop, a kill and a freeze", "[shards]") {
  const Api api;
  Replicas replicas{api};
  Requests requests{api};
  replicas.start("leader");
  replicas.await_spread({"leader"}, "the first started");
  replicas.start("stopped");
  replicas.start("killed");
  replicas.await_spread({"leader", "stopped", "killed"}, "two more started");
  CHECK(eventually([&] { return contains(replicas.top("killed"), "holds 4 of 12 shards"); }));

  while (requests.filed() < 300) requests.file();
  REQUIRE(requests.are_approved());
  REQUIRE(eventually([] { return Approvals{}.stored == 300; }));
  for (const char* name : {"leader", "stopped", "killed"}) {
    const std::size_t approved = Approvals{}.by_holder[name];
    CAPTURE(name, approved);
    CHECK((approved > 70 && approved < 130));
  }

  {
    const std::jthread load = requests.keep_filing();
    CHECK(replicas["stopped"].terminate().code == 0);
    replicas.await_spread({"leader", "killed"}, "SIGTERM");
    replicas.start("frozen");
    replicas.await_spread({"leader", "killed", "frozen"}, "one started");

    replicas["killed"].signal(SIGKILL);
    replicas.start("last");
    replicas.await_spread({"leader", "frozen", "last"}, "SIGKILL, with a replacement");

    replicas["frozen"].signal(SIGSTOP);
    replicas.await_spread({"leader", "last"}, "SIGSTOP");
    REQUIRE(requests.are_approved());
    replicas["frozen"].signal(SIGCONT);
    replicas.await_spread({"leader", "frozen", "last"}, "SIGCONT");
    CHECK(contains(replicas["frozen"].err(), "lost a shard"));

    replicas["leader"].signal(SIGSTOP);
    replicas.await_spread({"frozen", "last"}, "SIGSTOP of the leader");
    REQUIRE(requests.are_approved());
    replicas["leader"].signal(SIGCONT);
    const testkit::Exit woken = replicas["leader"].wait();
    CHECK(woken.code == 1);
    CHECK(contains(woken.err, "lost the Lease"));
  }
  REQUIRE(requests.are_approved());
  for (const char* name : {"frozen", "last"}) CHECK(replicas[name].terminate().code == 0);
  replicas.await_spread({}, "all had stopped");

  // Only a write that was on its way when its replica froze may come late, and it is refused.
  CHECK(eventually([&] { return Approvals{}.stored == requests.filed(); }));
  const Approvals approvals;
  CAPTURE(approvals.stored, approvals.by_others.size());
  CHECK(approvals.by_others.size() <= 2 * concurrency);
  for (const testkit::AuditEntry& late : approvals.by_others) {
    CAPTURE(late.user, late.name);
    CHECK((late.user == "frozen" || late.user == "leader"));
    CHECK(late.status == 409);
  }
}

TEST_CASE("a rolling update changes the number of shards", "[shards]") {
  const Api api;
  Replicas replicas{api};
  const auto shows = [&](const std::string& name, std::string_view text) {
    return eventually([&] { return contains(replicas.top(name), text); });
  };
  replicas.start("old-1");
  replicas.start("old-2");
  replicas.await_spread({"old-1", "old-2"}, "the start");
  for (const char* number : {"1", "2"}) {
    const std::string name = std::string{"new-"} + number;
    replicas.start(name, 4);
    CHECK(shows(name, "ready, on standby\n  waiting: the number of shards is 12 in the leader's"));
    CHECK_FALSE(contains(replicas[name].err(), "holding shards"));
    CHECK(replicas[std::string{"old-"} + number].terminate().code == 0);
    if (name == "new-1") replicas.await_spread({"old-2"}, "half the update");
  }
  replicas.await_spread({"new-1", "new-2"}, "the update", 4);
  for (const char* name : {"new-1", "new-2"}) CHECK(shows(name, "sharded"));
}

}  // namespace
}  // namespace keelson::test::shards
