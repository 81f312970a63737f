#include "bench/common/pods.hpp"

#include <keelson/object.hpp>
#include <keelson/testkit/protobuf.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "bench/server/pod_set.hpp"
#include "support/check.hpp"
#include "support/thrown.hpp"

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

TEST_CASE("a Pod is the same in either encoding", "[pods]") {
  bench::PodMaker maker{{.count = 1000}};
  for (std::size_t index = 0; index < 1000; index += 37) {
    std::string bytes;
    maker.append(bytes, index, {}, bench::Encoding::protobuf);
    REQUIRE(bytes == testkit::to_protobuf(maker.json(index)));
  }
}

TEST_CASE("Pods are made from manifests, or in the proportions of a list of Pods", "[pods]") {
  const testkit::TempDir folder;
  const auto images = [&](const std::string& text) {
    bench::PodMaker maker{{.count = 110, .pods_from = folder.write("given.yaml", text)}};
    std::map<std::string, int> counts;
    for (std::size_t index = 0; index < 110; ++index) {
      const Object pod{maker.json(index)};
      REQUIRE(maker.index_of(pod.key()) == index);
      ++counts[std::string{string_at(pod.json, "/spec/containers/0/image")}];
    }
    return counts;
  };
  const auto pod = [](const std::string& image, const std::string& owner) {
    return "- {kind: Pod, metadata: {name: p, ownerReferences: [{kind: Job, uid: " + owner +
           "}]}, spec: {containers: [{name: c, image: " + image + "}]}}\n";
  };
  using Counts = std::map<std::string, int>;
  CHECK(images("kind: List\nitems:\n" + pod("a", "u1") + pod("b", "u2") + pod("a", "u1")) ==
        Counts{{"a", 74}, {"b", 36}});
  CHECK(images(R"(
{kind: Deployment, spec: {template: {spec: {containers: [{name: c, image: "${a}"}]}}}}
---
{kind: Service, spec: {}}
---
{kind: Job, spec: {template: {spec: {containers: [{name: c, image: x, ports: PLACEHOLDER}]}}}}
---
{kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: c, image: b}]}}}}}}
)") == Counts{{"${a}", 60}, {"b", 50}});
  CHECK(test::thrown_by([&] { std::ignore = images("kind: Service"); }) ==
        (folder / "given.yaml").string() + ": it holds no Pod, and nothing that makes Pods");
}

TEST_CASE("the floor reads the very bytes that the controller does", "[pods]") {
  bench::PodSet pods{{.count = 7}};
  const std::uint64_t listed = pods.version();
  const auto encoding = GENERATE(bench::Encoding::json, bench::Encoding::protobuf);
  bench::EventBytes rehearsed{encoding};
  bench::EventBytes watched{encoding};
  for (std::uint64_t event = 1; event <= 20; ++event) {
    pods.append_rehearsal(rehearsed, event, event);
  }
  for (std::uint64_t event = 1; event <= 20; ++event) {
    pods.change(event, {});
    pods.append_change(watched, listed + event);
  }
  std::size_t events = 0;
  std::string_view rest = watched.bytes;
  for (; first_event_size(rest, encoding) > 0; ++events)
    rest.remove_prefix(first_event_size(rest, encoding));
  CHECK(events == 20);
  CHECK(rest.empty());
  CHECK(rehearsed.bytes == watched.bytes);
}

}  // namespace keelson::test
