#include <keelson/testkit/running_operator.hpp>
#include "operator/bucket.hpp"
#include "support/cluster.hpp"
#include "support/rig.hpp"
#include "support/thrown.hpp"

namespace keelson::test::buckets {
namespace {

/// It judges only the ConfigMaps that carry its name as a label.
Operator map_guard(const std::string& name) {
  Operator program{.name = name};
  program.webhooks.validate<ConfigMap>(
      "/maps", [](const Admission<ConfigMap>&) { return AdmissionVerdict::deny("judged"); },
      {.objects = {.match_labels = {{"guard", name}}}});
  return program;
}

/// Empty if it is admitted.
std::string verdict_on(const std::string& guard, const std::string& name = "other") {
  ConfigMap map = a_map(name);
  map.metadata.labels["guard"] = guard;
  return cluster()
      .try_kubectl({"create", "--dry-run=server", "-f", "-"}, to_text(to_json(map)))
      .err;
}

bool is_judged(const std::string& guard) { return contains(verdict_on(guard), "judged"); }

std::string certificate_of(const std::string& guard) {
  return std::string{string_at(cluster().get({"secret/" + guard + "-webhook"}), "/data/tls.crt")};
}

TEST_CASE("no call fails while the operator rotates its certificate") {
  const testkit::RunningOperator running{
      map_guard("rotating"), cluster(), {"--webhook-cert-lifetime=10s"}};
  REQUIRE(eventually([] { return is_judged("rotating"); }));
  // The third is issued only after the first has expired.
  std::set<std::string> issued;
  CHECK(eventually([&] {
    const std::string verdict = verdict_on("rotating");
    CAPTURE(verdict);
    REQUIRE(contains(verdict, "judged"));
    issued.insert(certificate_of("rotating"));
    return issued.size() == 3;
  }));
}

TEST_CASE("the operator mends its caBundle and its Secret, and a restart rewrites neither") {
  const std::string hooks = "validatingwebhookconfiguration/mending.default";
  std::optional<testkit::RunningOperator> running{std::in_place, map_guard("mending"), cluster()};
  REQUIRE(eventually([] { return is_judged("mending"); }));
  CHECK(verdict_on("mending", "mending-own").empty());

  const auto bundle = [&] {
    return std::string{string_at(cluster().get({hooks}), "/webhooks/0/clientConfig/caBundle")};
  };
  const std::string first = bundle();
  cluster().kubectl({"patch", hooks, "--type=json", "-p",
                     R"([{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}])"});
  CHECK(eventually([&] { return bundle() == first; }));

  cluster().kubectl({"delete", "secret/mending-webhook"});
  REQUIRE(eventually([&] { return bundle() != first && is_judged("mending"); }));

  const std::string second = certificate_of("mending");
  running.reset();
  running.emplace(map_guard("mending"), cluster());
  CHECK(eventually([] { return is_judged("mending"); }));
  CHECK(certificate_of("mending") == second);
}

TEST_CASE("the real server's refusal of an undeclared apply names the missing line") {
  const Operator program = bucket_operator([](Manager& manager) {
    manager.control<Bucket>("buckets")
        .may<Secret>({rbac::patch})
        .reconcile([](Ref<Bucket> bucket, Context ctx) -> Task<Result<Next>> {
          const Secret secret{.metadata = {.name = bucket->metadata.name, .ns = "default"}};
          std::ignore = co_await ctx.client().apply(secret);
          co_return Next::idle();
        });
  });
  CHECK(contains(thrown_by([&] {
                   const testkit::RunningOperator running{program, cluster()};
                   cluster().apply(to_text(to_json(a_bucket("undeclared"))));
                   std::ignore = eventually([] { return false; });
                 }),
                 "add .may<Secret>({rbac::create})"));
}

}  // namespace
}  // namespace keelson::test::buckets
