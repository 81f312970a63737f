#include "bench/common/pods.hpp"

#include <keelson/object.hpp>

#include "bench/server/pod_set.hpp"
#include "support/check.hpp"

namespace keelson::test {
namespace {

/// How many values each field takes among a thousand Pods.
std::vector<std::size_t> variety_of(bool distinct, const std::vector<std::string>& fields) {
  bench::PodMaker maker{{.count = 1000, .distinct = distinct}};
  std::vector<std::set<std::string>> seen(fields.size());
  for (std::size_t index = 0; index < 1000; ++index) {
    const Json pod = maker.json(index);
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const Json* value = find_at(pod, fields[field]);
      seen[field].insert(value != nullptr ? to_text(*value) : "");
    }
  }
  std::vector<std::size_t> counts;
  for (const auto& values : seen) counts.push_back(values.size());
  return counts;
}

}  // namespace

TEST_CASE("Pods are varied as a cluster's are", "[pods]") {
  CHECK(variety_of(false, {"/metadata/name", "/metadata/uid", "/status/podIP",
                           "/status/containerStatuses/0/containerID", "/spec/containers/0/image",
                           "/spec/containers/1/image"}) ==
        std::vector<std::size_t>{1000, 1000, 1000, 1000, 200, 1});
}

TEST_CASE("distinct Pods share next to nothing", "[pods]") {
  const auto counts =
      variety_of(true, {"/spec/containers/0/image", "/spec/containers/1/image",
                        "/spec/containers/0/env", "/spec/containers/0/args", "/spec/initContainers",
                        "/metadata/annotations", "/metadata/ownerReferences"});
  CHECK(std::ranges::min(counts) > 600);
}

TEST_CASE("a Pod is the same whenever it is made, and is found by its key", "[pods]") {
  const bench::Population population{.count = 10'000'000, .distinct = GENERATE(false, true)};
  bench::PodMaker maker{population};
  for (std::size_t index = 0; index < population.count; index += 33'331) {
    const Object pod{maker.json(index)};
    REQUIRE(pod.json == bench::PodMaker{population}.json(index));
    REQUIRE(maker.index_of(pod.key()) == index);
    REQUIRE_FALSE(maker.index_of({"elsewhere", pod.key().name}));
  }
  CHECK_FALSE(maker.index_of({"tax", "?"}));
}

TEST_CASE("the floor reads the very bytes that the controller does", "[pods]") {
  bench::PodSet pods{{.count = 7}};
  const std::uint64_t listed = pods.version();
  std::string rehearsed;
  std::string watched;
  for (std::uint64_t event = 1; event <= 20; ++event) {
    pods.append_rehearsal(rehearsed, event, event);
  }
  for (std::uint64_t event = 1; event <= 20; ++event) {
    pods.change(event, {});
    pods.append_change(watched, listed + event);
  }
  CHECK(std::ranges::count(watched, '\n') == 20);
  CHECK(rehearsed == watched);
}

}  // namespace keelson::test
