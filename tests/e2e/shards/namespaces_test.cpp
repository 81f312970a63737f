#include <keelson/election.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/text.hpp>
#include "e2e/installed.hpp"
#include "identity_support/api.hpp"

#include <openssl/opensslv.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <thread>

namespace keelson::test::tenants {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

constexpr std::size_t tenant_shards = 12;

/// Namespaces that each have a kOps Cluster, on a server of their own.
struct Tenants {
  static std::string name_of(std::size_t number) { return fmt::format("tenant-{}", number); }

  void create(std::size_t count) {
    plane.apply(testkit::run_command({.args = {keelson_program(), "manifests", "--only=crds",
                                               "--controllers=kubedns-defaults,resource-override"}})
                    .out);
    for (std::size_t number = 0; number < count; ++number) {
      must(runner.run(admin.create(Namespace{.metadata = {.name = name_of(number)}})));
      change(number);
    }
  }
  /// Gives its Cluster a new DNS domain, which the loop must copy to its ConfigMap.
  void change(std::size_t number) {
    const std::string domain = fmt::format("d{}.example", ++changes);
    must(runner.run(admin.apply(Object{json(fmt::format(
        R"({{"apiVersion":"kops.k8s.io/v1alpha2","kind":"Cluster","metadata":{{"name":"c","namespace":"{}"}},
            "spec":{{"serviceClusterIPRange":"100.64.0.0/13","kubernetesVersion":"1.34.0","clusterDNSDomain":"{}"}}}})",
        name_of(number), domain))})));
    domains[name_of(number)] = domain;
  }
  [[nodiscard]] std::set<std::string> up_to_date() const {
    std::set<std::string> found;
    for (const ConfigMap& map :
         must(runner.run(admin.list<ConfigMap>({.fields = "metadata.name=c-kubedns"})))) {
      if (contains(to_text(to_json(map.data)), domains.at(map.metadata.ns)))
        found.insert(map.metadata.ns);
    }
    return found;
  }
  [[nodiscard]] bool converge() const {
    return eventually([&] { return up_to_date().size() == domains.size(); });
  }

  testkit::ControlPlane plane{{.audit = true}};
  testkit::Runner runner;
  Client admin = must(Client::create(runner.executor(), plane.config()));
  std::map<std::string, std::string> domains;
  std::size_t changes = 0;
};

struct ShardedTenants : Tenants {
  struct Replica {
    testkit::ReservedPort port;
    std::optional<testkit::Process> process;
  };

  void start(const std::string& name, const std::string& shard_by) {
    Replica& replica = replicas[name];
    Names args{keelson_program(),
               "run",
               "--controllers=kubedns-defaults",
               "--kubeconfig",
               plane.kubeconfig_for(name, {"system:masters"}),
               "--set=http.listen=" + replica.port.address()};
    for (const std::string& setting :
         Names{"identity=" + name, "shard_by=" + shard_by, fmt::format("shards={}", tenant_shards),
               "lease_duration=5s", "renew_deadline=4s", "retry_period=500ms"})
      args.push_back("--set=election." + setting);
    replica.process.emplace(testkit::Command{.args = args});
  }
  [[nodiscard]] const testkit::Process& process(const std::string& name) const {
    return replicas.at(name).process.value();
  }
  [[nodiscard]] Json report_of(const std::string& name) const {
    const auto http = must(Transport::create(
        runner.executor(), {.server = "http://" + replicas.at(name).port.address()}));
    const auto reply = runner.run(http->send({.target = "/debug/actors"}));
    return reply ? json(reply->body) : Json();
  }
  /// Until each works on its part of the shards, and has this many Clusters.
  void await_spread(const Names& names, std::int64_t clusters_each) const {
    CAPTURE(names);
    REQUIRE(eventually([&] {
      return std::ranges::all_of(names, [&](const std::string& name) {
        const Json report = report_of(name);
        const Json* shards = find_at(report, "/controllers/0/shards");
        return shards != nullptr && shards->as_array().size() == tenant_shards / names.size() &&
               integer_at(report, "/watches/0/objects") == clusters_each;
      });
    }));
  }

  /// Writes of ConfigMaps by any but the holder of their shard, as the leader's Lease then had it.
  [[nodiscard]] std::vector<testkit::AuditEntry> trespasses() const {
    std::vector<testkit::AuditEntry> found;
    std::map<std::string, std::string> holders;
    for (const testkit::AuditEntry& entry : plane.audit_log()) {
      if (!entry.is_write() || !replicas.contains(entry.user) || entry.status >= 300) continue;
      if (entry.resource == "leases")
        holders[entry.name] = entry.verb == "delete" ? "" : entry.user;
      if (entry.resource != "configmaps") continue;
      const bool by_key = entry.user.starts_with("key");
      const std::size_t shard = by_key ? shard_of({entry.ns, "c"}, tenant_shards)
                                       : shard_of_namespace(entry.ns, tenant_shards);
      const bool mixed = std::ranges::any_of(holders, [&](const auto& one) {
        return contains(one.first, "-shard-") && !one.second.empty() &&
               one.second.starts_with("key") != by_key;
      });
      if (mixed || holders[fmt::format("keelson-shard-{}", shard)] != entry.user)
        found.push_back(entry);
    }
    return found;
  }

  std::map<std::string, Replica> replicas;
};

TEST_CASE_METHOD(
    ShardedTenants,
    "three replicas divide the cache, through a change of shard_by, a kill and a freeze",
    "[shards]") {
  constexpr std::size_t count = 60;
  create(count);
  for (const char* name : {"key-1", "key-2", "key-3"}) start(name, "key");
  await_spread({"key-1", "key-2", "key-3"}, count);

  // Each tenant changes at most once between two checks, so that no later change hides a lost one.
  const auto amid_changes = [&](const std::function<void()>& event) {
    {
      const std::jthread users{[&] {
        for (std::size_t number = 0; number < count; ++number, std::this_thread::sleep_for(50ms))
          change(number);
      }};
      event();
    }
    REQUIRE(converge());
  };
  amid_changes([&] {
    for (const std::string number : {"1", "2", "3"}) {
      start("ns-" + number, "namespace");
      REQUIRE(eventually([&] {
        return contains(process("ns-" + number).err(),
                        "12 in the leader's Lease and 12 by namespace in this");
      }));
      CHECK(process("key-" + number).terminate().code == 0);
    }
  });
  await_spread({"ns-1", "ns-2", "ns-3"}, count / 3);

  const auto a_follower = [&](const Names& among) {
    const std::string leader{
        string_at(plane.get({"-n", "kube-system", "lease/keelson"}), "/spec/holderIdentity")};
    return among[0] == leader ? among[1] : among[0];
  };
  Names live{"ns-1", "ns-2", "ns-3"};
  const std::string killed = a_follower(live);
  std::erase(live, killed);
  amid_changes([&] { process(killed).signal(SIGKILL); });
  await_spread(live, count / 2);
  start(live.emplace_back("ns-4"), "namespace");
  amid_changes([&] { await_spread(live, count / 3); });

  const std::string frozen = a_follower(live);
  amid_changes([&] { process(frozen).signal(SIGSTOP); });
  amid_changes([&] { process(frozen).signal(SIGCONT); });
  await_spread(live, count / 3);

  for (const testkit::AuditEntry& entry : trespasses())
    FAIL_CHECK(entry.user << " wrote " << entry.uri);
  CHECK(std::ranges::count(plane.audit_log(), "delete configmaps", [](const auto& entry) {
          return entry.verb + ' ' + entry.resource;
        }) == 0);
}

TEST_CASE_METHOD(Tenants, "namespaces join and leave by their labels, under the printed rights",
                 "[namespaces]") {
  create(2);
  const auto label = [&](const char* ns, const char* change) {
    plane.kubectl({"label", "namespace", ns, change});
  };
  label("tenant-0", "dns=on");
  const Installed installed{
      {"--controllers=kubedns-defaults", "--set=runtime.namespace_selector=dns in (on, yes)"},
      plane};
  const testkit::Process keelson{
      {.args = {keelson_program(), "run", "--config", installed.config(), "--kubeconfig",
                installed.kubeconfig(), "--set=http.listen="}}};
  const auto only = [&](const char* ns) {
    return eventually([&] { return up_to_date() == std::set<std::string>{ns}; });
  };
  CHECK(only("tenant-0"));

  label("tenant-0", "dns-");
  label("tenant-1", "dns=yes");
  REQUIRE(converge());
  change(0);
  change(1);
  CHECK(only("tenant-1"));
  CHECK_FALSE(plane.get({"-n", "tenant-0", "configmap/c-kubedns"}).is_null());
  label("tenant-0", "dns=on");
  CHECK(converge());
  CHECK_FALSE(contains(keelson.terminate().err, "forbidden"));
}

// Most of a quiet watch is OpenSSL's state and coroutine frames, whose sizes are not ours to
// choose.
#if defined(__clang__) && defined(__OPTIMIZE__) && OPENSSL_VERSION_MINOR == 0
constexpr int kib_a_watch = 29;
#else
constexpr int kib_a_watch = 44;
#endif

TEST_CASE_METHOD(Tenants, "300 namespaces converge under 1,024 descriptors, in little memory",
                 "[namespaces]") {
  create(300);
  std::string all;
  for (const auto& [ns, domain] : domains) all += (all.empty() ? "" : ",") + ns;
  const Installed installed{
      {"--controllers=kubedns-defaults,resource-override", "--set=runtime.namespaces=" + all},
      plane};
  const testkit::Process keelson{
      {.args = {"sh", "-c", R"(ulimit -Sn 1024 && exec "$@")", "sh", keelson_program(), "run",
                "--config", installed.config(), "--kubeconfig", installed.kubeconfig(),
                "--set=http.listen="}}};
  REQUIRE(eventually(
      [&] { return contains(keelson.err(), "controller started controller=resource-override"); }));
  REQUIRE(converge());
  const std::string status = must(read_text_file(fmt::format("/proc/{}/status", keelson.pid())));
  const auto kib_of = [&](std::string_view name) {
    return std::stoi(status.substr(status.find(name) + name.size()));
  };
  // The rest is the program's own files, whose size depends on the build.
  CAPTURE(kib_of("VmHWM:"));
  CHECK(kib_of("VmHWM:") - kib_of("RssFile:") <= 1200 * kib_a_watch);
}

}  // namespace
}  // namespace keelson::test::tenants
