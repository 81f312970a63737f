#include <keelson/cache.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/text.hpp>
#include "model/schema/api_schema.hpp"
#include "support/check.hpp"
#include "support/cluster.hpp"

#include <fmt/format.h>

#include <set>

namespace keelson::test {
namespace {

/// With every API that it has, and an object of each kind that it can store.
const testkit::ControlPlane& full_cluster() {
  static const testkit::ControlPlane server{
      {.flags = {"--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"}}};
  [[maybe_unused]] static const bool filled = [] {
    server.apply(must(read_text_file(source_root() / "tests/e2e/protobuf/every_kind.yaml")));
    const std::string request =
        testkit::run_command({.args = {"openssl", "req", "-new", "-newkey", "ed25519", "-noenc",
                                       "-keyout", "/dev/null", "-subj", "/CN=one"}})
            .out;
    server.apply(fmt::format(R"(
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {{name: one}}
spec: {{signerName: example.com/s, usages: [client auth], request: {}}}
---
apiVersion: certificates.k8s.io/v1beta1
kind: ClusterTrustBundle
metadata: {{name: one}}
spec: {{trustBundle: {}}})",
                             encode_base64(request),
                             to_text(Json(server.authority().certificate()))));
    return true;
  }();
  return server;
}

/// The server's own Leases and the like change meanwhile.
void keep_unchanged(std::vector<Object>& objects, const std::vector<Object>& others) {
  std::erase_if(objects, [&](const Object& one) {
    return std::ranges::none_of(others, [&](const Object& other) {
      return other.key() == one.key() && other.resource_version() == one.resource_version();
    });
  });
}

std::vector<std::string> texts_of(const std::vector<Object>& objects) {
  std::vector<std::string> texts;
  for (const Object& object : objects) texts.push_back(to_text(object.json));
  std::ranges::sort(texts);
  return texts;
}

TEST_CASE("every kind reads the same from protobuf as from the server's JSON", "[protobuf]") {
  const bool metadata_only = GENERATE(false, true);
  const testkit::Runner runner;
  const Metrics metrics;
  const Logger quiet{LogFormat::text, LogLevel::error};
  const auto connect = [&](bool protobuf) {
    return must(Client::create(runner.executor(), full_cluster().config(),
                               {.log = quiet, .metrics = metrics, .protobuf = protobuf}));
  };
  const Client binary = connect(true);
  const Client plain = connect(false);
  std::set<std::string> filled;
  std::set<std::string> empty;
  for (const detail::ApiKind& known : detail::api_kinds()) {
    const Kind kind{
        fmt::format("{}{}{}", known.group, known.group.empty() ? "" : "/", known.version),
        known.name};
    const auto resource = runner.run(plain.resolve(kind));
    // The server makes up a ComponentStatus by calling on the other programs of a control plane.
    if (resource.is(Errc::unknown_kind) || kind.name == "ComponentStatus") continue;
    INFO(kind.text() << ' ' << kind.version);
    Cache cache;
    const auto store = cache.watch(kind, {.metadata_only = metadata_only});
    const auto running = runner.start(cache.run(binary));
    must(runner.run(store.wait_for_sync()));
    std::vector<Object> cached;
    for (const Ref<Object>& object : must(store.list())) cached.push_back(*object);
    auto listed =
        must(runner.run(binary.list(kind, {.metadata_only = metadata_only, .page_size = 20})));
    auto wanted = must(runner.run(plain.list(kind, {.metadata_only = metadata_only})));
    (wanted.empty() ? empty : filled).insert(kind.name);
    for (auto* objects : {&listed, &cached}) keep_unchanged(wanted, *objects);
    for (auto* objects : {&listed, &cached}) keep_unchanged(*objects, wanted);

    CHECK(texts_of(listed) == texts_of(wanted));
    for (Object& object : wanted) object.json.at("metadata").as_object().erase("managedFields");
    CHECK(texts_of(cached) == texts_of(wanted));
  }
  CHECK(filled.size() >= 60);
  empty.erase("PodCertificateRequest");  // Only a node may file one.
  CHECK(empty == std::set<std::string>{});
  CHECK_FALSE(contains(metrics.render(), "keelson_protobuf_fallback"));
}

TEST_CASE("the real server answers in protobuf, refusals too", "[protobuf]") {
  /// Notes the type of each answer to a list or watch.
  struct Noting final : Transport {
    std::shared_ptr<Transport> inner;
    std::vector<std::string> types;
    Task<Result<HttpResponse>> send(HttpRequest request) override {
      return inner->send(std::move(request));
    }
    Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) override {
      auto stream = co_await inner->open(std::move(request));
      if (stream)
        types.emplace_back(find_header((*stream)->head().headers, "Content-Type").value_or(""));
      co_return stream;
    }
    std::shared_ptr<Transport> fork(std::size_t most) override { return inner->fork(most); }
    void set_max_connections(std::size_t /*most*/) override {}
  };
  const testkit::Runner runner;
  const auto transport = std::make_shared<Noting>();
  transport->inner = must(Transport::create(runner.executor(), full_cluster().config()));
  const Client client{transport};
  const Kind pods{"v1", "Pod"};
  const Error refusal = error_of(runner.run(client.list(pods, {.fields = "spec.nothing=1"})));
  CHECK(refusal.reason == "BadRequest");
  CHECK(refusal.message == "field label not supported: spec.nothing");
  CHECK(must(runner.run(client.list(pods))).size() == 1);
  Cache cache;
  const auto store = cache.watch(pods);
  const auto running = runner.start(cache.run(client));
  must(runner.run(store.wait_for_sync()));
  const std::string type = "application/vnd.kubernetes.protobuf";
  CHECK(transport->types == std::vector{type, type, type + ";stream=watch"});
}

TEST_CASE("keelson watch prints the same with protobuf as without", "[protobuf]") {
  const auto printed = [](std::vector<std::string> args) {
    args.insert(args.begin(),
                {keelson_program(), "watch", "-A", "--kubeconfig", full_cluster().kubeconfig()});
    const testkit::Process watch{{.args = std::move(args)}};
    REQUIRE(testkit::eventually([&] { return contains(watch.out(), "SYNCED"); }));
    return watch.terminate().out;
  };
  for (const char* resource : {"pods", "statefulsets", "secrets", "controllerrevisions"}) {
    const std::string output = printed({resource});
    CHECK(contains(output, "ADDED"));
    CHECK(output == printed({resource, "--no-protobuf"}));
  }
}

}  // namespace
}  // namespace keelson::test
