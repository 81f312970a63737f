#include "loops/node_annotator/decision.hpp"
#include "loops/node_syncer/node_record.hpp"
#include "loops/service_account_verifier/verdict_tracker.hpp"
#include "support/check.hpp"

namespace keelson::test::node_rules {
namespace {

using namespace std::chrono_literals;
using namespace loops::workload_identity;
using loops::syncer::Emails;
using loops::syncer::Step;

TEST_CASE(
    "absent or malformed kube-labels write only the id, and empty ones remove what is managed",
    "[annotator]") {
  const std::string applied{loops::annotator::last_applied_annotation};
  const ObjectMeta node{.labels = {{"a", "1"}, {"u", "1"}, {"cloud.google.com/gke-gpu", "x"}},
                        .annotations = {{applied, "a=1"}}};
  const auto decide = [&](std::optional<std::string> labels) {
    return loops::annotator::decide(
        node, {.id = cloud::InstanceId{7},
               .metadata = {
                   .items = {{"kube-labels", "earlier=1"}, {"kube-labels", std::move(labels)}}}});
  };
  ObjectMeta with_id = node;
  with_id.annotations.emplace(cloud::instance_id_annotation, "7");
  CHECK(decide(std::nullopt) == with_id);
  CHECK(loops::annotator::decide(node, {.id = cloud::InstanceId{7}}) == with_id);
  for (const char* bad : {"b", "b=2,", "b=2, c=3", "b=x=y", "=1"}) CHECK(decide(bad) == with_id);
  CHECK(decide("").labels == Labels{{"u", "1"}});
  CHECK(decide("").annotations.at(applied).empty());
  CHECK(decide("a=1,a.b=2,a=3").annotations.at(applied) == "a.b=2,a=3");
}

TEST_CASE("a failed call keeps the last verdict, or on the first attempt a matching published pair",
          "[verifier]") {
  const Result<bool> down = Error{};
  const Claim web{{"a", "web"}, "g"};
  const Claim changed{{"a", "db"}, "new"};
  loops::verifier::VerdictTracker tracker{
      decode_grants(R"({"a/web": "g", "a/db": "old", "odd": 1})")};
  CHECK(tracker.answered(web, down) == Verdict{web, true});
  CHECK(tracker.answered(changed, down) == Verdict{changed, false});
  CHECK_FALSE(tracker.answered(web, true).has_value());
  CHECK(tracker.answered(web, false) == Verdict{web, false});
  CHECK_FALSE(tracker.answered(web, down).has_value());
  const Claim restored{{"a", "db"}, "old"};
  CHECK(tracker.answered(restored, down) == Verdict{restored, false});
}

TEST_CASE("pairs are sorted as the text that is published", "[verifier]") {
  CHECK(encode_grants({{{"a", "x"}, "1"}, {{"a-b", "x"}, "2"}}) == R"({"a-b/x":"2","a/x":"1"})");
  CHECK(encode_grants({}) == "{}");
}

struct OneNode {
  Step plan(const Assessment& in_use, Duration at) {
    return record.plan(in_use, [this](const Claim&) { return permitted; }, timing, TimePoint{at});
  }

  const Assessment used{.grants = {{{"a", "web"}, "g"}}};
  const Emails one{"g"};
  bool permitted = true;
  loops::syncer::Timing timing;
  loops::syncer::NodeRecord record;
};

TEST_CASE_METHOD(
    OneNode, "a node's calls wait for verdicts, keep 10 seconds apart and repeat every 30 minutes",
    "[syncer]") {
  CHECK(plan({}, 0s) == Step{});
  CHECK_FALSE(plan({.grants = used.grants, .complete = false}, 0s).send.has_value());
  CHECK(plan(used, 0s).send == one);
  record.called(one, TimePoint{});
  CHECK(plan(used, 1min) == Step{.look_again = 29min});
  CHECK(plan(used, 30min).send == one);
  record.called(one, TimePoint{30min});
  CHECK(plan({}, 30min + 4s) == Step{.look_again = 6s});
  CHECK(plan({}, 30min + 10s).send == Emails{});
  record.called(Emails{}, TimePoint{31min});
  CHECK(plan({}, 5h) == Step{});
}

TEST_CASE_METHOD(OneNode, "a call that failed may have landed, so the empty set follows it",
                 "[syncer]") {
  record.called(std::nullopt, TimePoint{});
  CHECK(plan({}, 1min).send == Emails{});
}

TEST_CASE_METHOD(OneNode,
                 "a node that an earlier process may have synced gets one call, even empty",
                 "[syncer]") {
  record = loops::syncer::NodeRecord{TimePoint{10s}};
  CHECK(plan({}, 4s) == Step{.look_again = 6s});
  CHECK_FALSE(record.blank());
  SECTION("accounts in use do not wait") { CHECK(plan(used, 4s).send == one); }
  SECTION("the empty set waits for verdicts, and is not repeated") {
    CHECK_FALSE(plan({.complete = false}, 10s).send.has_value());
    CHECK(plan({}, 10s).send == Emails{});
    record.called(Emails{}, TimePoint{10s});
    CHECK(plan({}, 5h) == Step{});
  }
}

TEST_CASE_METHOD(OneNode, "a deleted Pod's account stays for 10 minutes, unless it is revoked",
                 "[syncer]") {
  timing.delay_removal = true;
  record.called(plan(used, 0s).send, TimePoint{});
  CHECK(plan({}, 1min) == Step{.look_again = 10min});
  CHECK(record.counts_on({"a", "web"}));
  SECTION("it runs out") {
    CHECK(plan({}, 11min - 1s) == Step{.look_again = 1s});
    CHECK(plan({}, 11min).send == Emails{});
  }
  SECTION("a new Pod starts it afresh") {
    CHECK_FALSE(plan(used, 5min).send.has_value());
    CHECK(plan({}, 12min) == Step{.look_again = 10min});
  }
  SECTION("it is revoked") {
    permitted = false;
    CHECK(plan({}, 2min).send == Emails{});
  }
}

}  // namespace
}  // namespace keelson::test::node_rules
