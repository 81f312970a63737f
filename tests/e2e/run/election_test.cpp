#include <csignal>
#include "fixture.hpp"

namespace keelson::test::run {
namespace {

Words candidate(const std::string& name, const std::string& identity, const Words& timing) {
  return approver(name, {"--set", "election.identity=" + identity, "--set",
                         "election.lease_duration=" + timing.at(0), "--set",
                         "election.renew_deadline=" + timing.at(1), "--set",
                         "election.retry_period=" + timing.at(2)});
}

/// Longer than any test waits, so nothing happens through polling or expiry.
const Words glacial{"30m", "20m", "10m"};
const Words brisk{"5s", "4s", "500ms"};

/// Whether the Lease has one holder for longer than it would last if it were not renewed.
bool stays_with(const std::string& name, const std::string& identity) {
  const auto until = std::chrono::steady_clock::now() + 6s;
  while (std::chrono::steady_clock::now() < until) {
    if (holder(name) != identity) return false;
    std::this_thread::sleep_for(500ms);
  }
  return holder(name) == identity;
}

}  // namespace

TEST_CASE("a warm standby takes over as soon as the leader lets go", "[election]") {
  const Keelson first{candidate("handover", "first", glacial)};
  REQUIRE(first.shows("/leadership", "leading"));
  const Keelson second{candidate("handover", "second", glacial)};
  REQUIRE(second.is_ready());

  cluster().apply(certificate_request("before-handover"));
  REQUIRE(eventually([] { return is_approved("before-handover"); }));
  const Json standby = second.actors();
  CHECK(standby.at("leadership") == "standby");
  CHECK(integer_at(standby, "/controllers/0/reconciles") == 0);
  CHECK(integer_at(standby, "/controllers/0/cachedObjects") > 0);
  CHECK(
      contains(second.get("/metrics").body, "leader_election_master_status{name=\"handover\"} 0"));

  CHECK(first.process.terminate().code == 0);
  REQUIRE(second.shows("/leadership", "leading"));
  CHECK(holder("handover") == "second");
  CHECK(integer_at(lease("handover"), "/spec/leaseTransitions") == 1);
  cluster().apply(certificate_request("after-handover"));
  CHECK(eventually([] { return is_approved("after-handover"); }));
}

TEST_CASE("a leader that finds another holder exits 1", "[election]") {
  const Keelson leader{candidate("usurped", "first", brisk)};
  REQUIRE(leader.shows("/leadership", "leading"));
  cluster().kubectl({"patch", "lease", "usurped", "-n", "kube-system", "--type=merge", "-p",
                     R"({"spec":{"holderIdentity":"other"}})"});
  CHECK(leader.process.wait().code == 1);
  CHECK(holder("usurped") == "other");
}

TEST_CASE("kube-controller-manager and keelson share a Lease both ways", "[election]") {
  const auto program = optional_program("kube-controller-manager", "control-plane/bin");
  if (!program) return;
  const testkit::Command go_candidate{
      .args = {*program, "--kubeconfig", cluster().kubeconfig(), "--secure-port=0",
               "--controllers=ttl-controller", "--leader-elect-resource-name=shared",
               "--leader-elect-lease-duration=5s", "--leader-elect-renew-deadline=4s",
               "--leader-elect-retry-period=500ms"}};

  const testkit::Process go_leader{go_candidate};
  REQUIRE(eventually([] { return !holder("shared").empty(); }));
  const std::string go_identity = holder("shared");
  const Keelson keelson{candidate("shared", "keelson", brisk)};
  REQUIRE(keelson.is_ready());
  CHECK(stays_with("shared", go_identity));

  go_leader.signal(SIGKILL);
  REQUIRE(keelson.shows("/leadership", "leading"));
  const testkit::Process go_standby{go_candidate};
  REQUIRE(
      eventually([&] { return contains(go_standby.err(), "ttempting to acquire leader lease"); }));
  CHECK(stays_with("shared", "keelson"));

  CHECK(keelson.process.terminate().code == 0);
  REQUIRE(eventually([&] { return contains(go_standby.err(), "uccessfully acquired lease"); }));
  CHECK(integer_at(lease("shared"), "/spec/leaseTransitions") == 2);
}

}  // namespace keelson::test::run
