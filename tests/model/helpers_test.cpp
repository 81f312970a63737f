#include <keelson/condition.hpp>
#include <keelson/kinds/apps.hpp>
#include <keelson/owner.hpp>
#include <keelson/quantity.hpp>
#include "support/check.hpp"

#include <limits>

namespace keelson::test::helpers {
namespace {

Quantity amount(std::string_view text) { return must(Quantity::parse(text)); }

TEST_CASE("quantities compare by value", "[quantity]") {
  const std::vector<std::vector<std::string>> ascending{
      {"-1Gi"},
      {"-1G", "-1e9"},
      {"-1m"},
      {"0", "-0", "0Mi", "+0.00", "0e99"},
      {"1n", "0.1n", "1e-2000000000"},
      {"1u", "999.5n"},
      {"100m", ".1", "1E-1"},
      {"1", "1.", "001", "1000m"},
      {"1k", "1e+3"},
      {"1Ki", "1024"},
      {"1.5Gi", "1536Mi", "1610612736"},
      {"1E", "1E18"},
      {"1Ei", "1152921504606846976"},
      {"1e2000000000"},
  };
  for (std::size_t left = 0; left < ascending.size(); ++left) {
    for (std::size_t right = 0; right < ascending.size(); ++right) {
      for (const std::string& text : ascending[left]) {
        CAPTURE(text, ascending[right][0]);
        CHECK((amount(text) == amount(ascending[right][0])) == (left == right));
        CHECK((amount(text) < amount(ascending[right][0])) == (left < right));
      }
    }
  }
}

TEST_CASE("a malformed quantity is refused", "[quantity]") {
  for (const char* text : {"", "lots", "Mi", ".", "1K", "1mi", "1 Mi", "1e", "1e1.5", "1e+-1",
                           "--1", "1.2.3", "1e3Mi", "1e99999999999"}) {
    CAPTURE(text);
    CHECK(Quantity::parse(text).is(Errc::malformed));
  }
}

TEST_CASE("a quantity converts to a whole number only if it fits", "[quantity]") {
  CHECK(amount("0.25").millis() == 250);
  CHECK(amount("1500m").units() == 2);
  CHECK(amount("-1n").units() == -1);
  CHECK(amount("7Ei").units() == std::int64_t{7} << 60);
  CHECK_FALSE(amount("8Ei").units());
  CHECK_FALSE(amount("1e2000000000").millis());
  constexpr auto lowest = std::numeric_limits<std::int64_t>::min();
  CHECK(Quantity{lowest}.units() == lowest);
}

TEST_CASE("a quantity is written as it was read", "[quantity]") {
  for (const char* text : {R"("1024Mi")", R"("1")", "1", "0.5"}) {
    CHECK(to_json(must(from_text<Quantity>(text))) == json(text));
  }
  CHECK(must(from_text<Quantity>("0.5")) == amount("500m"));
  CHECK(from_text<Quantity>("true").is(Errc::malformed));
}

TEST_CASE("a condition's time moves only with its status", "[condition]") {
  using namespace std::chrono_literals;
  const WallTime start{1000s};
  Conditions conditions{{.type = "Other", .status = ConditionStatus::True}};
  Condition ready{.type = "Ready", .status = ConditionStatus::False, .reason = "Starting"};

  CHECK(set_condition(conditions, ready, start + 500ms));
  CHECK(must(from_json<Conditions>(to_json(conditions))) == conditions);
  CHECK_FALSE(set_condition(conditions, ready, start + 1s));
  ready.message = "2 of 3";
  CHECK(set_condition(conditions, ready, start + 2s));
  CHECK(find_condition(conditions, "Ready")->last_transition_time == start);
  CHECK_FALSE(is_condition_true(conditions, "Ready"));

  ready.status = ConditionStatus::True;
  CHECK(set_condition(conditions, ready, start + 3s));
  CHECK(find_condition(conditions, "Ready")->last_transition_time == start + 3s);
  CHECK(is_condition_true(conditions, "Ready"));

  CHECK(remove_condition(conditions, "Ready"));
  CHECK_FALSE(remove_condition(conditions, "Ready"));
  CHECK(to_json(conditions) == json(R"([{"type":"Other","status":"True"}])"));
}

TEST_CASE("an untyped object's conditions are read", "[condition]") {
  CHECK(must(conditions_of({json("{}")})).empty());
  CHECK(must(conditions_of({json(R"({"status":{"conditions":[{"type":"A","status":"odd"}]}})")})) ==
        Conditions{{.type = "A", .status = ConditionStatus::Unknown}});
  CHECK(error_of(conditions_of({json(R"({"status":{"conditions":[{"type":1}]}})")})).text() ==
        ".status.conditions[0].type: expected a string, found a number");
}

TEST_CASE("a child names its owner, typed or not", "[owner]") {
  const DaemonSet owner{.metadata = {.name = "d", .ns = "n", .uid = "1"}};
  const ObjectMeta child = child_of(owner, "c");
  CHECK(to_json(child) == json(R"({"name":"c","namespace":"n","ownerReferences":[
    {"apiVersion":"apps/v1","kind":"DaemonSet","name":"d","uid":"1","controller":true,
     "blockOwnerDeletion":true}]})"));
  CHECK(child_of(Object{to_json(owner)}, "c") == child);
  CHECK(controller_of(child)->name == "d");
  CHECK(control_of(child, owner) == Control::ours);
}

TEST_CASE("adoption takes only what nobody else controls", "[owner]") {
  const DaemonSet owner{.metadata = {.name = "d", .ns = "n", .uid = "1"}};
  const OwnerReference bystander{.api_version = "v1", .kind = "Pod", .name = "p", .uid = "9"};
  ObjectMeta child{.name = "c", .ns = "n", .owner_references = {bystander}};
  CHECK(control_of(child, owner) == Control::nobody);
  CHECK(must(adopt(child, owner)));
  CHECK_FALSE(must(adopt(child, owner)));

  DaemonSet successor = owner;
  successor.metadata.uid = "2";
  CHECK(control_of(child, successor) == Control::predecessor);
  CHECK(must(adopt(child, successor)));
  CHECK(child.owner_references == std::vector{bystander, controller_reference(successor)});

  const Deployment rival{.metadata = {.name = "d", .ns = "n", .uid = "3"}};
  CHECK(error_of(adopt(child, rival)).text() == "n/c is controlled by DaemonSet d");

  ObjectMeta elsewhere{.name = "c", .ns = "m"};
  CHECK(adopt(elsewhere, owner).is(Errc::bad_input));
  CHECK(adopt(elsewhere, Node{.metadata = {.name = "unsaved"}}).is(Errc::bad_input));
  CHECK(must(adopt(elsewhere, Node{.metadata = {.name = "node", .uid = "4"}})));
}

TEST_CASE("the built-in kinds use the API's spellings and keep a zero that counts", "[kinds]") {
  const auto survives = []<class T>(const T&, std::string_view text) {
    CHECK(to_json(must(from_text<T>(text))) == json(text));
  };
  survives(Node{}, R"({"apiVersion":"v1","kind":"Node",
    "spec":{"providerID":"p","podCIDR":"c","podCIDRs":["c"]},
    "status":{"capacity":{"cpu":"2"},"nodeInfo":{"bootID":"b","machineID":"m"}}})");
  survives(Pod{}, R"({"apiVersion":"v1","kind":"Pod","status":{"podIP":"a","hostIP":"b"},
    "spec":{"terminationGracePeriodSeconds":0,"automountServiceAccountToken":false,
            "volumes":[{"name":"v","emptyDir":{}}],"tolerations":[{"operator":"Exists"}]}})");
  survives(Service{}, R"({"apiVersion":"v1","kind":"Service","spec":{"clusterIP":"None",
    "ports":[{"port":80,"targetPort":"http"},{"port":81,"targetPort":8081}]}})");
  survives(Secret{}, R"({"apiVersion":"v1","kind":"Secret","data":{"a":"aGk=","b":""}})");
  survives(Deployment{}, R"({"apiVersion":"apps/v1","kind":"Deployment","spec":{"replicas":0,
    "template":{"metadata":{"labels":{"a":"b"}}},
    "strategy":{"rollingUpdate":{"maxSurge":"25%","maxUnavailable":0}}}})");
}

}  // namespace
}  // namespace keelson::test::helpers
