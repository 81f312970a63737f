#include <keelson/text.hpp>
#include <keelson/webhook.hpp>
#include "net/transport/fixture.hpp"

namespace keelson::webhook_test {
namespace {

using namespace transport_test;

struct Part {
  std::string name;
  int size = 0;
};
BOOST_DESCRIBE_STRUCT(Part, (), (name, size))

struct Widget {
  ObjectMeta metadata;
  std::vector<Part> parts;
};
BOOST_DESCRIBE_STRUCT(Widget, (), (metadata, parts))

enum class Finish : std::uint8_t { matt, gloss };
BOOST_DESCRIBE_ENUM(Finish, matt, gloss)

struct PaintSpec {
  std::optional<Finish> finish;
  int coats = 0;
};
BOOST_DESCRIBE_STRUCT(PaintSpec, (), (finish, coats))

struct Paint {
  PaintSpec spec;
  ObjectMeta metadata;
};
BOOST_DESCRIBE_STRUCT(Paint, (), (spec, metadata))

struct HookRig {
  ServerResponse post(std::string body, std::string target = "/hook") const {
    const HttpHandler handler = hooks.handler(log.logger(), metrics);
    return must(runner.run(handler({.method = Method::post,
                                    .target = std::move(target),
                                    .headers = {{"Content-Type", "application/json"}},
                                    .body = std::move(body)})));
  }
  /// The response to a review with these members in its request.
  Json review(const std::string& members, std::string target = "/hook?timeout=30s") const {
    const auto answer = post(R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview",)"
                             R"("request":{"uid":"u-1",)" +
                                 members + "}}",
                             std::move(target));
    REQUIRE(answer.status == 200);
    const Json whole = json(answer.body);
    CHECK(string_at(whole, "/apiVersion") == "admission.k8s.io/v1");
    CHECK(string_at(whole, "/kind") == "AdmissionReview");
    CHECK(string_at(whole, "/response/uid") == "u-1");
    return whole.at("response");
  }
  Json create(const std::string& object) const {
    return review(R"("operation":"CREATE","object":)" + object);
  }
  Json update(const std::string& old_object, const std::string& object) const {
    return review(R"("operation":"UPDATE","oldObject":)" + old_object + R"(,"object":)" + object);
  }

  Runner runner;
  LogCapture log;
  Metrics metrics;
  Webhooks hooks;
};

Json patch_in(const Json& response) {
  CHECK(string_at(response, "/patchType") == "JSONPatch");
  return json(must(decode_base64(string_at(response, "/patch"))));
}

AdmissionVerdict default_sizes(Admission<Widget>& admission) {
  admission.object.metadata.labels["a/b~c"] = "1";
  for (Part& part : admission.object.parts) part.size = std::max(part.size, 1);
  return AdmissionVerdict::allow();
}

}  // namespace

TEST_CASE("a hook sees who asks for what", "[webhook]") {
  HookRig rig;
  Admission<Widget> seen;
  rig.hooks.validate<Widget>("/hook", [&](const Admission<Widget>& admission) {
    seen = admission;
    return AdmissionVerdict::deny("no").warn("two\nlines");
  });
  const Json response = rig.review(R"("operation":"UPDATE","dryRun":true,"namespace":"n","name":"w",
      "kind":{"group":"g","version":"v1","kind":"Widget"},"resource":{"resource":"widgets"},
      "subResource":"status","userInfo":{"username":"ada","groups":["dev"]},
      "object":{"parts":[{"size":2}]},"oldObject":{"parts":[{"size":1}]})");
  CHECK(response.at("allowed") == false);
  CHECK(response.at("status") == json(R"({"code":403,"reason":"Forbidden","message":"no"})"));
  CHECK(string_at(response, "/warnings/0") == printable("two\nlines"));
  CHECK(seen.operation == AdmissionOperation::update);
  CHECK(seen.dry_run);
  CHECK(seen.kind == Kind{"g/v1", "Widget"});
  CHECK(seen.key == Key{"n", "w"});
  CHECK(seen.resource + "/" + seen.subresource == "widgets/status");
  CHECK(seen.user.username + seen.user.groups.at(0) == "adadev");
  CHECK(seen.object.parts.at(0).size == 2);
  CHECK(seen.old_object.value().parts.at(0).size == 1);

  rig.review(R"("operation":"DELETE","object":null,"oldObject":{"metadata":{"name":"going"}})");
  CHECK(seen.object.metadata.name == "going");
  CHECK_FALSE(seen.old_object);
}

TEST_CASE("a partial struct patches what it changed and erases nothing", "[webhook]") {
  HookRig rig;
  rig.hooks.mutate<Widget>("/hook", default_sizes);
  CHECK(patch_in(rig.create(R"({"metadata":{"labels":{"x":"y"},"creationTimestamp":null},
      "parts":[{"name":"a","size":3,"colour":"red"},{"name":"b","colour":"blue"}],
      "unknown":9007199254740993})")) ==
        json(R"([{"op":"add","path":"/metadata/labels/a~1b~0c","value":"1"},
                 {"op":"add","path":"/parts/1/size","value":1}])"));

  const Json no_patch = json(R"({"uid":"u-1","allowed":true})");
  CHECK(rig.create(R"({"metadata":{"labels":{"a/b~c":"1"}},"unknown":1})") == no_patch);
  CHECK(rig.review(R"("operation":"DELETE","oldObject":{})") == no_patch);
}

TEST_CASE("an untyped coroutine hook may remove fields, but a denial has no patch", "[webhook]") {
  HookRig rig;
  rig.hooks.mutate("/hook", [](Admission<>& admission) -> Task<Result<AdmissionVerdict>> {
    std::ignore = co_await yield();
    JsonObject& fields = admission.object.json.as_object();
    fields.erase("debug");
    co_return fields.contains("bad") ? AdmissionVerdict::deny("bad", 422)
                                     : AdmissionVerdict::allow();
  });
  CHECK(patch_in(rig.create(R"({"debug":true,"kept":1})")) ==
        json(R"([{"op":"remove","path":"/debug"}])"));
  CHECK(rig.create(R"({"debug":true,"bad":1})") ==
        json(R"({"uid":"u-1","allowed":false,"status":{"code":422,"message":"bad"}})"));
}

TEST_CASE("a hook that fails, throws, hangs or cannot read the object denies", "[webhook]") {
  HookRig rig;
  rig.hooks.validate<Widget>(
      "/hook", [](const Admission<Widget>& admission) -> Task<Result<AdmissionVerdict>> {
        const std::string& name = admission.object.metadata.name;
        if (name == "throw") throw std::runtime_error{"inner detail"};
        if (name == "hang") co_return (co_await sleep_for(1h)).error();
        co_return Error{Errc::unreachable, "the directory is down"};
      });
  CHECK(rig.create("{}").at("status") == json(R"({"code":500,"message":"the directory is down"})"));

  const Json thrown = rig.create(R"({"metadata":{"name":"throw"}})");
  CHECK(integer_at(thrown, "/status/code") == 500);
  CHECK_FALSE(contains(to_text(thrown), "inner detail"));
  CHECK(contains(rig.log.text(), "inner detail"));
  CHECK(rig.metrics.counter("controller_runtime_webhook_panics_total", "").value() == 1);

  const Json hung = rig.review(R"("operation":"CREATE","object":{"metadata":{"name":"hang"}})",
                               "/hook?timeout=20ms");
  CHECK(contains(string_at(hung, "/status/message"), "timed out"));

  const Json unreadable = rig.create(R"({"parts":[{"size":"big"}]})");
  CHECK(integer_at(unreadable, "/status/code") == 400);
  CHECK(contains(string_at(unreadable, "/status/message"), ".parts[0].size"));
}

TEST_CASE("a stored object that does not decode can be mended, finalized and deleted",
          "[webhook]") {
  HookRig rig;
  rig.hooks.validate<Paint>("/hook", [](const Admission<Paint>& admission) {
    const ObjectMeta& metadata = admission.object.metadata;
    return metadata.label("locked") ? AdmissionVerdict::deny("locked") : AdmissionVerdict::allow();
  });
  const auto paint = [](const std::string& finish, const std::string& metadata = "") {
    return R"({"spec":{"finish":")" + finish + R"("},"metadata":{)" + metadata + "}}";
  };
  const auto code = [](const Json& answer) { return integer_at(answer, "/status/code"); };
  const std::string locked = R"("labels":{"locked":"yes"})";
  const std::string deleting = R"("deletionTimestamp":"2026-01-02T03:04:05Z",)" + locked;

  const Json deleted = rig.review(R"("operation":"DELETE","oldObject":)" + paint("satin"));
  CHECK(deleted.at("allowed") == true);
  CHECK(contains(string_at(deleted, "/warnings/0"), R"(.spec.finish: expected one of matt)"));
  CHECK(code(rig.review(R"("operation":"DELETE","oldObject":)" + paint("satin", locked))) == 403);

  const std::string held = paint("satin", deleting + R"(,"finalizers":["a"])");
  CHECK(rig.update(held, paint("satin", deleting)).at("allowed") == true);
  CHECK(code(rig.update(held, paint("satin", deleting + R"(,"annotations":{"a":"b"})"))) == 403);
  CHECK(rig.update(paint("satin"), paint("satin", R"("finalizers":["a"])")).at("allowed") == true);
  CHECK(rig.update(paint("satin"), paint("matt")).at("allowed") == true);

  CHECK(code(rig.create(paint("satin"))) == 400);
  CHECK(code(rig.update(paint("matt"), paint("satin"))) == 400);
  CHECK(code(rig.update(paint("satin"), paint("eggshell"))) == 400);
}

TEST_CASE("a mutating hook writes its zeros, and never over what it could not read", "[webhook]") {
  HookRig rig;
  rig.hooks.mutate<Paint>("/hook", [](Admission<Paint>& admission) {
    admission.object.metadata.labels["seen"] = "yes";
    admission.object.spec = {.finish = Finish::matt, .coats = 0};
    return AdmissionVerdict::allow();
  });
  CHECK(patch_in(rig.create(
            R"({"metadata":{"labels":{"seen":"yes"}},"spec":{"finish":"matt","coats":2}})")) ==
        json(R"([{"op":"replace","path":"/spec/coats","value":0}])"));
  const std::string satin = R"({"metadata":{"name":"a"},"spec":{"finish":"satin"}})";
  CHECK(patch_in(rig.update(satin, satin)) ==
        json(R"([{"op":"add","path":"/metadata/labels","value":{"seen":"yes"}}])"));
}

TEST_CASE("what is not a review is refused, and all of it is counted", "[webhook]") {
  HookRig rig;
  rig.hooks.mutate<Widget>("/hook", default_sizes);
  CHECK_THROWS_AS(rig.hooks.mutate<Widget>("/hook", default_sizes), std::invalid_argument);
  const std::string envelope = R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview")";
  for (const std::string& body :
       {std::string{"{"}, std::string{"[]"}, envelope + "}", envelope + R"(,"request":7})"}) {
    CHECK(rig.post(body).status == 400);
  }
  CHECK(rig.post("{}", "/other").status == 404);
  const HttpHandler handler = rig.hooks.handler();
  CHECK(must(rig.runner.run(handler({.target = "/hook"}))).status == 405);
  CHECK(must(rig.runner.run(handler({.method = Method::post, .target = "/hook"}))).status == 415);
  rig.create("{}");

  const std::string metrics = rig.metrics.render();
  for (const char* line :
       {R"(controller_runtime_webhook_requests_total{code="200",webhook="/hook"} 1)",
        R"(controller_runtime_webhook_requests_total{code="400",webhook="/hook"} 4)",
        R"(controller_runtime_webhook_requests_total{code="500",webhook="/hook"} 0)",
        R"(controller_runtime_webhook_requests_in_flight{webhook="/hook"} 0)",
        R"(controller_runtime_webhook_latency_seconds_count{webhook="/hook"} 5)"}) {
    CHECK(contains(metrics, line));
  }
}

}  // namespace keelson::webhook_test
