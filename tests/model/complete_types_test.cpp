#include <keelson/api/apps_v1.hpp>
#include <keelson/api/batch_v1.hpp>
#include <keelson/api/core_v1.hpp>
#include <keelson/api/networking_v1.hpp>
#include "support/check.hpp"

/// A program with kinds and members of its own, as it had to be while keelson lacked them.
namespace own_kinds {

using namespace keelson;

struct Affinity {
  std::string note;
};
BOOST_DESCRIBE_STRUCT(Affinity, (), (note))
struct StatefulSet {};
struct Job {};

struct WiderSpec : PodSpec {
  std::optional<Affinity> affinity;
  std::string dns;
  std::optional<bool> host_pid;
  static constexpr JsonNames<2> json_names{{{"dns", "dnsPolicy"}, {"host_pid", "hostPID"}}};
};
BOOST_DESCRIBE_STRUCT(WiderSpec, (PodSpec), (affinity, dns, host_pid))

}  // namespace own_kinds

namespace keelson::test {
namespace {

using namespace std::chrono_literals;

namespace names_do_not_clash {
using namespace own_kinds;
using namespace keelson;
static_assert(std::is_empty_v<StatefulSet> && std::is_empty_v<Job>);
}  // namespace names_do_not_clash

static_assert(std::same_as<api::core_v1::Pod, Pod>);
static_assert(std::same_as<api::core_v1::HTTPGetAction, HttpGetAction>);
static_assert(std::same_as<api::apps_v1::DeploymentStrategy, UpdateStrategy>);

TEST_CASE("a derived struct's member stands in for the one that its base has gained", "[types]") {
  const std::string text =
      R"({"nodeName":"a","hostIPC":true,"affinity":{"note":"x"},"dnsPolicy":"None","hostPID":false})";
  using own_kinds::WiderSpec;
  for (WiderSpec spec :
       {must(from_text<WiderSpec>(text)), must(from_json<WiderSpec>(json(text)))}) {
    CHECK(spec.affinity.value().note == "x");
    CHECK(spec.dns == "None");
    CHECK(spec.host_ipc);
    CHECK(to_json(spec) == json(text));
    spec.dns.clear();
    CHECK(find_at(to_json(spec), "/dnsPolicy") == nullptr);
  }
}

TEST_CASE("members keep their places", "[types]") {
  const VolumeMount mount{"data", "/data", "part", true};
  CHECK(to_text(to_json(mount)) ==
        R"({"name":"data","mountPath":"/data","subPath":"part","readOnly":true})");
  const Condition ready{"Ready", ConditionStatus::True, "Up", "", 3, std::nullopt};
  const auto& [type, status, reason, message, generation, since] = ready;
  CHECK(generation == 3);
}

TEST_CASE("where Go has a pointer, zero is not absent", "[types]") {
  CHECK(to_text(to_json(api::batch_v1::JobSpec{.backoff_limit = 0, .suspend = false})) ==
        R"({"backoffLimit":0,"suspend":false})");
  CHECK(to_text(to_json(api::core_v1::PersistentVolumeClaimSpec{.storage_class_name = ""})) ==
        R"({"storageClassName":""})");
  // Each of these three selects other Pods than it would without its empty objects.
  const Json rules =
      json(R"({"ingress":[{},{"from":[{"namespaceSelector":{}},{"podSelector":{}}]}]})");
  CHECK(to_json(must(from_json<api::networking_v1::NetworkPolicySpec>(rules))) == rules);
  const Json pattern = json(R"({"type":"DisruptionTarget"})");
  using Pattern = api::batch_v1::PodFailurePolicyOnPodConditionsPattern;
  CHECK(to_json(must(from_json<Pattern>(pattern))) == pattern);
}

TEST_CASE("a condition's other times neither fail a read nor count as a change", "[types]") {
  const auto odd = from_text<Condition>(R"({"type":"Ready","status":"True","lastUpdateTime":""})");
  CHECK(must(odd) == Condition{.type = "Ready", .status = ConditionStatus::True});
  CHECK_FALSE(from_text<Condition>(R"({"lastTransitionTime":"","lastUpdateTime":""})"));

  const WallTime then = must(parse_time("2026-01-01T00:00:00Z"));
  Conditions held{{.type = "Ready", .last_transition_time = then, .last_heartbeat_time = then}};
  CHECK_FALSE(set_condition(held, {.type = "Ready"}, then + 1h));
  CHECK(set_condition(held, {.type = "Ready", .reason = "Down"}, then + 1h));
  CHECK(held[0].last_heartbeat_time == then);
}

}  // namespace
}  // namespace keelson::test
