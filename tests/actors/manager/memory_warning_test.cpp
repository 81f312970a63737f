#include "actors/manager/memory_warning.hpp"
#include <keelson/testkit/temp_dir.hpp>
#include "support/rig.hpp"

namespace keelson::test {

TEST_CASE("memory is measured against the nearest cgroup limit, less the files' pages",
          "[memory]") {
  const testkit::TempDir root;
  const auto use = [&](const char* membership, std::uint64_t resident = 0) {
    const auto found = detail::cgroup_memory(root.path(), membership, resident);
    return found ? std::pair{found->used, found->limit} : std::pair<std::uint64_t, std::uint64_t>{};
  };
  root.write("pod/container/memory.max", "max\n");
  root.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  CHECK(use("0::/pod/container\n4:memory:/\n").second == 0);

  root.write("pod/memory.max", "1000\n");
  root.write("pod/memory.current", "900\n");
  root.write("pod/memory.stat", "anon 1\ninactive_file 200\nactive_file 100\n");
  CHECK(use("0::/pod/container\n").first == 600);
  root.write("pod/container/memory.max", "500\n");
  CHECK(use("0::/pod/container\n", 100).second == 1000);
  CHECK(use("0::/pod/container\n", 400).second == 500);

  root.write("memory/old/memory.limit_in_bytes", "100\n");
  root.write("memory/old/memory.usage_in_bytes", "90\n");
  root.write("memory/old/memory.stat", "inactive_file 1\ntotal_inactive_file 20\n");
  CHECK(use("4:memory:/old\n").first == 70);
}

TEST_CASE("near its memory limit, a process names its largest watches", "[memory]") {
  const Journal log;
  const Metrics metrics;
  detail::MemoryWarning warning{log.logger(), metrics};
  const auto look = [&](std::uint64_t mebibytes) {
    warning.look(detail::MemoryUse{mebibytes << 20U, 100U << 20U},
                 {{.name = "Lease", .bytes = 1},
                  {.name = "Node", .bytes = 2U << 20U},
                  {.name = "Pod", .bytes = 50U << 20U},
                  {.name = "Secret", .bytes = 9U << 20U}});
  };
  look(79);
  CHECK(log.size() == 0);
  for (const std::uint64_t used : {81U, 82U, 78U, 83U}) look(used);
  REQUIRE(log.size() == 1);
  CHECK(
      log.lines()[0].ends_with("used=81.0 MiB limit=100.0 MiB largest_watches=Pod: 50.0 MiB; "
                               "Secret: 9.0 MiB; Node: 2.0 MiB"));
  CHECK(contains(metrics.render(), R"(keelson_memory_pressure_bytes{watch="Pod"} 52428800)"));
  look(90);
  CHECK(log.size() == 2);
  look(50);
  CHECK(contains(metrics.render(), R"(keelson_memory_pressure_bytes{watch="Pod"} 0)"));
}

TEST_CASE("a first list counts towards its watch's bytes before it is complete", "[memory]") {
  Rig rig;
  rig.server.put(a_map("a"));
  rig.server.set_streaming_lists(testkit::StreamingLists::never_end);
  Cache cache;
  const auto maps = cache.watch<ConfigMap>();
  const auto running = rig.runner.start(cache.run(rig.client()));
  REQUIRE(eventually([&] { return maps.status().bytes > 0; }));
  CHECK_FALSE(maps.status().synced);
}

}  // namespace keelson::test
