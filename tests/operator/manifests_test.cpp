#include "operator/bucket.hpp"
#include "support/thrown.hpp"

namespace keelson::test::buckets {
namespace {

using Words = std::vector<std::string>;

Operator idle_operator() {
  return bucket_operator(
      [](Manager& manager) { manager.control<Bucket>("buckets").reconcile(do_nothing); });
}

AdmissionVerdict admit_any(const Admission<Bucket>& /*admission*/) {
  return AdmissionVerdict::allow();
}

Words kinds_in(const std::vector<Json>& objects) {
  Words kinds;
  for (const Json& object : objects) kinds.emplace_back(string_at(object, "/kind"));
  return kinds;
}

Json container_in(const std::vector<Json>& objects) {
  return printed_object(objects, "Deployment").at_pointer("/spec/template/spec/containers/0");
}

TEST_CASE("an operator without webhooks prints nothing for them", "[manifests]") {
  const auto objects = must(manifests_of(idle_operator(), {"-n", "own", "--image", "img:1"}));
  CHECK(kinds_in(objects) == Words{"CustomResourceDefinition", "ServiceAccount", "ClusterRole",
                                   "ClusterRoleBinding", "Role", "RoleBinding", "Deployment",
                                   "PodDisruptionBudget"});
  CHECK(string_at(container_in(objects), "/image") == "img:1");
  CHECK(string_at(printed_object(objects, "Deployment"), "/metadata/namespace") == "own");
  CHECK(kinds_in(must(manifests_of(idle_operator(), {"--only=crds"}))) ==
        Words{"CustomResourceDefinition"});
}

TEST_CASE("an operator's Pods take the scheduling flags, and secure metrics", "[manifests]") {
  const auto objects =
      must(manifests_of(idle_operator(), {"--toleration=a", "--node-selector=b=c",
                                          "--priority-class=d", "--metrics-secure"}));
  const Json pod = printed_object(objects, "Deployment").at_pointer("/spec/template/spec");
  CHECK(string_at(pod, "/tolerations/0/key") == "a");
  CHECK(string_at(pod, "/nodeSelector/b") == "c");
  CHECK(string_at(pod, "/priorityClassName") == "d");
  CHECK(container_in(objects).at("args").as_array().back() == "--metrics-secure=true");
  CHECK(contains(to_text(printed_object(objects, "ClusterRole")), "tokenreviews"));
}

TEST_CASE("the program's own flags reach its declarations and its Pods", "[manifests]") {
  const Flag<std::string> text{"greeting", "hello", ""};
  const Flag<Duration> period{"period", std::chrono::seconds{1}, ""};
  const Flag<Words> list{"zones", {"x"}, ""};
  const Flag<bool> on{"loud", false, ""};
  CHECK(contains(thrown_by([&] { std::ignore = *text; }), "greeting"));
  Operator program = idle_operator();
  program.flags = {text, period, list, on};
  const auto objects =
      must(manifests_of(program, {"--greeting", "$(HOME)", "--period=1m30s", "--loud"}));
  CHECK(*text == "$(HOME)");
  CHECK(*period == std::chrono::seconds{90});
  CHECK(*list == Words{"x"});
  CHECK(*on);
  CHECK(
      container_in(objects).at("args") ==
      json(R"-(["--leader-elect","--health-probe-bind-address=:8081","--metrics-bind-address=:8080",
                 "--greeting=$$(HOME)","--period=1m30s","--loud=true"])-"));
}

TEST_CASE("cert-manager's Secret takes the place of the operator's own", "[manifests]") {
  Operator program = idle_operator();
  program.webhooks.validate<Bucket>("/check", admit_any);
  CHECK(rules_in(must(manifests_of(program)))
            .contains("default: get,list,watch,create,patch secrets buckets-webhook"));

  const auto objects = must(manifests_of(program, {"--cert-manager"}));
  for (const std::string& rule : rules_in(objects)) CHECK_FALSE(contains(rule, "secrets"));
  CHECK(string_at(printed_object(objects, "Certificate"), "/spec/dnsNames/0") ==
        "buckets-webhook.default.svc");
  CHECK(string_at(printed_object(objects, "ValidatingWebhookConfiguration"),
                  "/metadata/annotations/cert-manager.io~1inject-ca-from") ==
        "default/buckets-webhook");
  CHECK(string_at(container_in(objects), "/args/3") == "--webhook-cert-path=/etc/webhook");
  CHECK(string_at(container_in(objects), "/volumeMounts/0/mountPath") == "/etc/webhook");
}

TEST_CASE("a mistake in the flags or the declarations is named", "[manifests]") {
  const auto refusal = [](const Words& flags, const std::function<void(Operator&)>& edit = {}) {
    Operator program = idle_operator();
    if (edit) edit(program);
    const Error error = error_of(manifests_of(program, flags));
    CHECK(error.code == Errc::bad_input);
    return error.text();
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {refusal({"--imag=x"}), "imag"},
      {refusal({"-n", "Shop"}), "--namespace"},
      {refusal({"--replicas=two"}), "--replicas"},
      {refusal({"--log-level=loud"}), "--log-level"},
      {refusal({"--webhook-url=http://a"}), "--webhook-url"},
      {refusal({}, [](Operator& program) { program.name = "My Operator"; }), "cannot name"},
      {refusal({}, [](Operator& program) { program.flags = {Flag<int>{"image", 1, ""}}; }),
       "there is a flag --image already"},
      {refusal({}, [](Operator& program) { program.definitions.push_back(Crd<Bucket>{}); }),
       "buckets.test.keelson.dev is defined twice"},
      {refusal({}, [](Operator& program) { program.webhooks.validate<Bucket>("/A b", admit_any); }),
       "the webhook /A b"},
      {refusal({},
               [](Operator& program) {
                 program.controllers = [](Manager& manager) {
                   std::ignore = manager.watch(Kind{"test.keelson.dev/v2", "Bucket"});
                 };
               }),
       "is watched in v2, which its definition does not serve"}};
  for (const auto& [said, expected] : cases) {
    CAPTURE(said, expected);
    CHECK(contains(said, expected));
  }
}

}  // namespace
}  // namespace keelson::test::buckets
