#include "loops/authenticator/objects.hpp"

#include <keelson/owner.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test::authenticator_objects {
namespace {

using namespace loops::authenticator;

ControlPlane plane_named(std::string name) {
  return {.metadata = {.name = std::move(name), .ns = "default", .uid = "1"}};
}

TEST_CASE("the objects are KIT's, with an owner", "[authenticator]") {
  const auto folder = upstream_data("kit");
  if (!folder) return;
  const ControlPlane plane = plane_named("demo");
  const auto expected = [&](const char* file) {
    Json object = json(must(read_text_file(*folder / file)));
    object.at("metadata").as_object()["ownerReferences"] =
        to_json(std::vector{controller_reference(plane)});
    return object;
  };
  CHECK(to_json(wanted_config(plane, "123456789012")) == expected("expected-configmap.json"));
  CHECK(to_json(wanted_daemon(plane, {})) == expected("expected-daemonset.json"));
}

TEST_CASE("an account id is quoted only to keep a leading zero", "[authenticator]") {
  const auto listed = [](const char* account) {
    return must(parse_yaml(wanted_config(plane_named("a"), account).data.at("config.yaml")))
        .at_pointer("/server/mapAccounts/0");
  };
  CHECK(listed("012345670123") == "012345670123");
  CHECK(listed("123456789012") == 123456789012);
  CHECK(is_account_id("012345670123"));
  for (const char* bad : {"", "12345678901", "1234567890123", "12345678901x"}) {
    CHECK_FALSE(is_account_id(bad));
  }
}

TEST_CASE("what cannot be written is found beforehand", "[authenticator]") {
  const ControlPlane plane = plane_named("a");
  const auto refusal = [](const Result<void>& checked) {
    CHECK(error_of(checked).terminal);
    return error_of(checked).text();
  };
  CHECK(check(plane_named(std::string(53, 'a')), nullptr, nullptr));
  CHECK(contains(refusal(check(plane_named(std::string(54, 'a')), nullptr, nullptr)), "53"));

  ConfigMap config = wanted_config(plane, "123456789012");
  DaemonSet daemon = wanted_daemon(plane, {});
  daemon.metadata.owner_references.clear();
  CHECK(check(plane, &config, &daemon));
  daemon.spec.selector.match_labels = {{"later", "version"}};
  CHECK(contains(refusal(check(plane, &config, &daemon)), "later=version"));
  config.metadata.owner_references = {{"v1", "Pod", "rival", "2", true}};
  CHECK(refusal(check(plane, &config, nullptr)) ==
        "ConfigMap: default/a-auth-config is controlled by Pod rival");
}

TEST_CASE("conditions are sorted, keep others' and move only on a change", "[authenticator]") {
  const WallTime first = must(parse_time("2030-01-01T00:00:00Z"));
  const WallTime later = first + std::chrono::hours{1};
  const PlaneCondition theirs{"Etcd", "Unknown", "Why", "text", "Info", "yesterday"};
  const Error failure{Errc::failed, "no account"};

  const PlaneStatus failed = status_after({{theirs}}, failure, first).value();
  const auto ours = [](const char* type, const char* status, const char* message, WallTime when) {
    return PlaneCondition{type, status, "", message, "", format_time(when)};
  };
  CHECK(failed.conditions == std::vector{ours("Active", "False", "no account", first), theirs,
                                         ours("Ready", "False", "no account", first)});
  CHECK_FALSE(status_after(failed, failure, later));

  const PlaneStatus well = status_after(failed, {}, later).value();
  CHECK(well.conditions ==
        std::vector{ours("Active", "True", "", later), theirs, ours("Ready", "True", "", later)});
  CHECK_FALSE(status_after(well, {}, first));
}

}  // namespace
}  // namespace keelson::test::authenticator_objects
