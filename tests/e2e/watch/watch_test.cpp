#include <keelson/limits.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include "support/check.hpp"
#include "support/cluster.hpp"

#include <fmt/format.h>

#include <csignal>
#include <map>
#include <sstream>

namespace keelson::test {
namespace {

using testkit::eventually;
using testkit::Process;
using State = std::map<std::string, Json>;

/// What applying each complete line in turn comes to. A change that does not fit fails the test.
State replay(const std::string& output) {
  State state;
  std::istringstream lines{output.substr(0, output.rfind('\n') + 1)};
  for (std::string line; std::getline(lines, line);) {
    const Json event = json(line);
    const std::string_view type = string_at(event, "/type");
    if (type == "SYNCED") continue;
    const std::string name{string_at(event, "/object/metadata/name")};
    if (state.contains(name) == (type == "ADDED")) FAIL(type << " does not fit " << name);
    if (type == "DELETED") {
      state.erase(name);
    } else {
      state[name] = event.at("object");
    }
  }
  return state;
}

State on_server(const std::string& resource, const std::string& ns) {
  State state;
  Json list = cluster().get({resource, "-n", ns});
  for (Json& item : list.at("items").as_array()) {
    item.at("metadata").as_object().erase("managedFields");
    state[std::string{string_at(item, "/metadata/name")}] = item;
  }
  return state;
}

void make_namespace(const std::string& ns) { cluster().kubectl({"create", "namespace", ns}); }

std::string config_maps(const std::string& ns, int first, int last, const std::string& value) {
  std::string yaml;
  for (int number = first; number <= last; ++number) {
    yaml += fmt::format(
        "---\n{{apiVersion: v1, kind: ConfigMap, data: {{v: '{0}'}},"
        " metadata: {{name: m{1}, namespace: {2}, labels: {{v: '{0}'}}}}}}\n",
        value, number, ns);
  }
  return yaml;
}

bool prints(const Process& process, std::string_view text) {
  return eventually([&] { return contains(process.out(), text); });
}

/// `keelson ARGS` inside a shell pipeline, where it is "$@".
testkit::Command in_shell(const std::string& script, std::vector<std::string> args) {
  testkit::Command command = keelson_command(std::move(args));
  command.args.insert(command.args.begin(), {"bash", "-c", script, "bash"});
  return command;
}

void put_blob(const std::string& name, const std::string& spec) {
  cluster().kubectl({"patch", "blob", name, "--type=json", "--patch-file=/dev/stdin"},
                    fmt::format(R"([{{"op":"add","path":"/spec","value":{{"v":{}}}}}])", spec));
}

void create_blob(const std::string& name, const std::string& spec) {
  cluster().kubectl({"create", "--raw", "/apis/watch.test/v1/namespaces/default/blobs", "-f", "-"},
                    fmt::format(R"({{"apiVersion":"watch.test/v1","kind":"Blob",)"
                                R"("metadata":{{"name":"{}"}},"spec":{{"v":{}}}}})",
                                name, spec));
}

std::string nested(std::size_t depth) {
  return std::string(depth, '[') + "1" + std::string(depth, ']');
}

}  // namespace

TEST_CASE("replaying a watch across a crash of the server gives the server's state", "[watch]") {
  make_namespace("crash");
  cluster().apply(config_maps("crash", 1, 20, "first"));
  const Process early{keelson_command({"watch", "cm", "-n", "crash"})};
  const Process frozen{keelson_command({"watch", "cm", "-n", "crash"})};
  REQUIRE(prints(early, "SYNCED"));
  REQUIRE(prints(frozen, "SYNCED"));

  // One watcher is stopped, so that all it hears of the changes is what a new list tells it.
  frozen.signal(SIGSTOP);
  cluster().apply(config_maps("crash", 10, 25, "second"));
  cluster().kubectl({"delete", "cm", "-n", "crash", "m1", "m2"});
  cluster().kill();
  const Process late{keelson_command({"watch", "configmaps", "-n", "crash"})};
  REQUIRE(eventually([&] { return contains(late.err(), "waiting for the cluster"); }));
  cluster().restart();
  cluster().kubectl({"delete", "cm", "-n", "crash", "m3", "m4", "m25"});
  cluster().apply(config_maps("crash", 2, 3, "again") + config_maps("crash", 20, 22, "third"));
  frozen.signal(SIGCONT);

  const State wanted = on_server("configmaps", "crash");
  REQUIRE(wanted.size() == 22);
  for (const Process* watch : {&early, &frozen, &late}) {
    CHECK(eventually(
        [&] { return replay(watch->out()) == wanted && contains(watch->out(), "SYNC"); }));
    const testkit::Exit exit = watch->terminate();
    CHECK(exit.code == 0);
    CHECK(exit.out.find("SYNCED") == exit.out.rfind("SYNCED"));
  }
}

TEST_CASE("a watch drops what a restore of etcd has undone", "[watch][restore]") {
  make_namespace("small");
  make_namespace("large");
  cluster().apply(config_maps("large", 1, 501, "kept"));  // More than a page.
  cluster().back_up_etcd();
  const Process small{keelson_command({"watch", "cm", "-n", "small"})};
  const Process large{keelson_command({"watch", "cm", "-n", "large"})};
  const std::map<std::string, const Process*> watches{{"small", &small}, {"large", &large}};
  const auto mirrors = [&](const std::string& ns) {
    const State wanted = on_server("configmaps", ns);
    return eventually([&] { return replay(watches.at(ns)->out()) == wanted; });
  };
  for (const auto& [ns, watch] : watches) {
    REQUIRE(prints(*watch, "SYNCED"));
    cluster().apply(config_maps(ns, 1001, 1015, "ghost"));
    REQUIRE(mirrors(ns));
    watch->signal(SIGSTOP);
  }

  // The server's version passes the watchers' before they reconnect.
  cluster().restore_etcd();
  for (const auto& [ns, watch] : watches) cluster().apply(config_maps(ns, 1011, 1040, "new"));
  for (const auto& [ns, watch] : watches) {
    watch->signal(SIGCONT);
    INFO(ns);
    CHECK(mirrors(ns));
  }
}

TEST_CASE("huge, deep and multi-byte objects pass, and one too deep is skipped", "[watch]") {
  cluster().apply(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: blobs.watch.test}
spec:
  group: watch.test
  scope: Namespaced
  names: {kind: Blob, plural: blobs}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
)");
  const std::string too_deep = nested(limits::json_depth + 100);
  create_blob("listed", too_deep);
  const Process blobs{keelson_command({"watch", "blobs.watch.test"})};
  REQUIRE(prints(blobs, "SYNCED"));
  std::string accents;
  for (int count = 0; count < 30'000; ++count) accents += "é世😀";
  create_blob("streamed", too_deep);
  create_blob("deep", nested(3000));
  create_blob("accents", '"' + accents + '"');
  REQUIRE(prints(blobs, accents));
  CHECK(contains(blobs.out(), nested(3000)));
  CHECK(replay(blobs.out()).size() == 2);
  CHECK(contains(blobs.err(), "default/listed"));
  CHECK(contains(blobs.err(), "default/streamed"));

  // Objects cross the limit in both directions, and the output still replays.
  put_blob("listed", "1");
  put_blob("deep", too_deep);
  cluster().kubectl({"delete", "blob", "streamed", "deep", "--wait=false"});
  CHECK(eventually([&] {
    const State state = replay(blobs.out());
    return state.size() == 2 && state.contains("listed") && state.contains("accents");
  }));

  // The server writes each of these characters as a six-byte escape.
  make_namespace("huge");
  const Process maps{keelson_command({"watch", "cm", "-n", "huge"})};
  REQUIRE(prints(maps, "SYNCED"));
  const std::string angles(1'040'000, '<');
  cluster().kubectl({"create", "--raw", "/api/v1/namespaces/huge/configmaps", "-f", "-"},
                    R"({"metadata":{"name":"big"},"data":{"v":")" + angles + "\"}}");
  REQUIRE(eventually([&] { return replay(maps.out()).contains("big"); }));
  CHECK(maps.out().size() > 6'000'000);
  CHECK((string_at(replay(maps.out()).at("big"), "/data/v") == angles));
}

TEST_CASE("a watch is narrowed by namespace, labels and fields", "[watch]") {
  make_namespace("one");
  make_namespace("two");
  cluster().apply(config_maps("one", 1, 1, "in") + config_maps("one", 2, 2, "out") +
                  config_maps("two", 3, 3, "in"));
  const Process labelled{keelson_command({"watch", "ConfigMap", "-A", "-l", "v=in", "-o", "name"})};
  const Process bare{keelson_command(
      {"watch", "cm", "-n", "one", "--field-selector", "metadata.name=m2", "--metadata-only"})};
  const Process spaces{keelson_command({"watch", "ns", "-n", "one", "-o", "name"})};
  REQUIRE(prints(labelled, "SYNCED\n"));
  CHECK(labelled.out().size() == std::string{"ADDED one/m1\nADDED two/m3\nSYNCED\n"}.size());
  cluster().apply(config_maps("one", 1, 1, "out"));
  CHECK(prints(labelled, "SYNCED\nDELETED one/m1\n"));
  CHECK(prints(spaces, "ADDED two\n"));

  REQUIRE(prints(bare, "SYNCED"));
  const State state = replay(bare.out());
  REQUIRE(state.size() == 1);
  CHECK(string_at(state.at("m2"), "/metadata/labels/v") == "out");
  CHECK(find_at(state.at("m2"), "/data") == nullptr);
  bare.signal(SIGINT);
  const testkit::Exit exit = bare.wait();
  CHECK(exit.code == 0);
  CHECK(exit.err.empty());
}

TEST_CASE("a watch ends when its output does", "[watch]") {
  const auto closed = testkit::run_command(
      in_shell(R"(set -o pipefail; "$@" | head -n 1)", {"watch", "ns", "-o", "name"}));
  CHECK(closed.code == 0);
  CHECK(closed.out.starts_with("ADDED "));
  CHECK(closed.err.empty());

  const auto full = testkit::run_command(in_shell(R"("$@" > /dev/full)", {"watch", "ns"}));
  CHECK(full.code == 1);
  CHECK(contains(full.err, "writing the output"));

  // The reader takes one byte and no more, so the pipe fills.
  const testkit::TempDir scratch;
  auto stuck =
      in_shell(R"(mkfifo pipe; "$@" > pipe & exec 3< pipe; read -r -n 1 -u 3; kill $!; wait $!)",
               {"watch", "clusterroles"});
  stuck.directory = scratch.path();
  cluster().kubectl({"create", "clusterrole", "wide", "--verb=get",
                     "--non-resource-url=/" + std::string(100'000, 'x')});
  CHECK(testkit::run_command(stuck).code == 0);
}

TEST_CASE("a watch that can never work is a usage error", "[watch]") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> rows{
      {{"watch", "podz"}, "podz"},
      {{"watch", "tokenreviews"}, "cannot be watched"},
      {{"watch", "pods", "-l", "a in"}, "--selector"},
      {{"watch", "pods", "--field-selector", "spec.colour=red"}, "spec.colour"},
      {{"watch", "pods", "-n", "a/b"}, "a/b"},
  };
  for (const auto& [args, cause] : rows) {
    const testkit::Exit exit = testkit::run_command(keelson_command(args));
    INFO(exit);
    CHECK(exit.code == 2);
    CHECK(contains(exit.err, cause));
  }
}

}  // namespace keelson::test
