#include <keelson/condition.hpp>
#include <keelson/owner.hpp>
#include "e2e/loop_rig.hpp"
#include "loops/authenticator/fake_metadata.hpp"
#include "loops/authenticator/objects.hpp"

namespace keelson::test::authenticator {
namespace {

using namespace rig;
using namespace loops::authenticator;

const std::string account = "123456789012";
const Kind plane_kind = kind_of<ControlPlane>();
const Kind config_kind = kind_of<ConfigMap>();
const Kind daemon_kind = kind_of<DaemonSet>();

struct Plane {
  Object create(std::vector<std::string> finalizers = {}) const {
    return api().create(
        to_json(ControlPlane{{.name = key.name, .ns = key.ns, .finalizers = finalizers}}));
  }
  Key config_key() const { return {key.ns, key.name + "-auth-config"}; }
  Key daemon_key() const { return {key.ns, key.name + "-authenticator"}; }
  Json config() const { return api().get(config_kind, config_key()); }
  Json daemon() const { return api().get(daemon_kind, daemon_key()); }
  Conditions conditions() const { return must(conditions_of({api().get(plane_kind, key)})); }

  /// Waits for both conditions to have this status, and gives the message.
  std::string becomes(ConditionStatus status) const {
    Conditions held;
    const auto has = [&](const char* type) {
      return find_condition(held, type) != nullptr && find_condition(held, type)->status == status;
    };
    if (!eventually([&] { return held = conditions(), has("Active") && has("Ready"); })) {
      throw std::runtime_error{key.text() + " has " + to_text(to_json(held))};
    }
    return find_condition(held, "Ready")->message;
  }

  /// The two objects as KIT's operator leaves them.
  std::pair<ConfigMap, DaemonSet> unowned() const {
    const ControlPlane plane{{.name = key.name, .ns = key.ns}};
    std::pair objects{wanted_config(plane, account), wanted_daemon(plane, {})};
    objects.first.metadata.owner_references.clear();
    objects.second.metadata.owner_references.clear();
    return objects;
  }

  Key key;
};

/// Whether all that `part` says is so in `whole`.
bool holds(const Json& whole, const Json& part) {
  return std::ranges::all_of(diff_operations(part, whole),
                             [](const Json& operation) { return operation.at("op") == "add"; });
}

TEST_CASE("the authenticator's objects", "[authenticator]") {
  const Definitions definitions = GENERATE(Definitions::own, Definitions::upstream);
  if (!install(definitions, "authenticator", {"kit/control-plane-crd.yaml"})) return;
  CAPTURE(definitions);
  const std::string given_account = "loops.authenticator.account_id=" + account;
  const std::string ns = api().new_namespace();
  const Plane demo{{ns, "demo"}};
  const auto start = [&](std::vector<std::string> settings) {
    settings.push_back("runtime.namespaces=" + ns);
    return Running{"authenticator", settings};
  };

  SECTION("both are made and owned, and then nothing more is written") {
    Running keelson = start({given_account});
    const std::size_t mark = Running::mark();
    const Object made = demo.create();
    CHECK(demo.becomes(ConditionStatus::True).empty());
    for (const Json& child : {demo.config(), demo.daemon()}) {
      CHECK(child.at_pointer("/metadata/ownerReferences") ==
            to_json(std::vector{controller_reference(made)}));
    }
    CHECK(find_at(api().get(plane_kind, demo.key), "/metadata/finalizers") == nullptr);
    api().merge(plane_kind, demo.key, "spec: {kubernetesVersion: '1.21'}");
    CHECK(keelson.writes_on_restart() == no_writes);
    // The status may meet a conflict and be sent again, but the objects are applied once.
    auto writes = keelson.writes_since(mark);
    std::erase(writes, "patch controlplanes/status demo");
    CHECK(writes == std::vector<std::string>{"patch configmaps demo-auth-config",
                                             "patch daemonsets demo-authenticator"});
    keelson.installed.check_least_privilege();

    const auto folder = upstream_data("kit");
    if (!folder) return;
    for (const auto& [file, live] : {std::pair{"expected-configmap.json", demo.config()},
                                     std::pair{"expected-daemonset.json", demo.daemon()}}) {
      Json expected = json(must(read_text_file(*folder / file)));
      expected.at_pointer("/metadata/namespace") = ns;
      CHECK(holds(live, expected));
    }
  }

  SECTION("KIT's objects are adopted without restarting a pod") {
    api().create(to_json(demo.unowned().first));
    const Object before = api().create(to_json(demo.unowned().second));
    const Object made = demo.create();
    Running keelson = start({given_account});
    demo.becomes(ConditionStatus::True);
    CHECK(string_at(demo.config(), "/metadata/ownerReferences/0/uid") == made.uid());
    CHECK(string_at(demo.daemon(), "/metadata/ownerReferences/0/uid") == made.uid());
    CHECK(demo.daemon().at("spec") == before.json.at("spec"));
    CHECK(integer_at(demo.daemon(), "/metadata/generation") == 1);
    CHECK(keelson.writes_on_restart() == no_writes);
  }

  SECTION("drift is put right at once, and what others add is kept") {
    Running keelson = start({given_account});
    demo.create();
    demo.becomes(ConditionStatus::True);
    const Json config = demo.config().at("data");
    const Json spec = demo.daemon().at("spec");
    // Well short of the loop's only timer.
    const auto restored = [&] {
      return eventually(
          [&] {
            return holds(demo.config(), JsonObject{{"data", config}}) &&
                   holds(demo.daemon(), JsonObject{{"spec", spec}}) &&
                   find_at(demo.daemon(), "/metadata/ownerReferences") != nullptr &&
                   is_condition_true(demo.conditions(), "Ready");
          },
          std::chrono::seconds{40});
    };
    const auto edit_daemon = [&](std::string_view change) {
      api().patch(daemon_kind, demo.daemon_key(), Patch::strategic(must(parse_yaml(change))));
    };
    for (const std::string field : {"image: other", "args: [other]"}) {
      edit_daemon("spec: {template: {spec: {containers: [{name: aws-iam-authenticator, " + field +
                  "}]}}}");
      CHECK(restored());
    }
    api().merge(config_kind, demo.config_key(), "data: {config.yaml: other}");
    CHECK(restored());
    api().remove(config_kind, demo.config_key());
    CHECK(restored());
    api().remove(daemon_kind, demo.daemon_key());
    CHECK(restored());
    api().merge(daemon_kind, demo.daemon_key(), "metadata: {ownerReferences: null}");
    CHECK(restored());
    api().patch(
        plane_kind, demo.key,
        Patch::merge(json(R"({"status":{"conditions":[{"type":"Etcd","status":"True"}]}})")),
        "status");
    CHECK(restored());
    CHECK(demo.conditions().at(1).type == "Etcd");

    edit_daemon(R"(
metadata: {labels: {team: a}, annotations: {note: b}, finalizers: [example.com/hold]}
spec:
  template:
    metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}
    spec: {containers: [{name: aws-iam-authenticator, image: other}, {name: side, image: side}]})");
    CHECK(restored());
    CHECK(holds(demo.daemon(), must(parse_yaml(R"(
metadata: {labels: {team: a}, annotations: {note: b}, finalizers: [example.com/hold]}
spec:
  template:
    metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}
    spec: {containers: [{name: aws-iam-authenticator}, {name: side}]})"))));
    CHECK(keelson.writes_on_restart() == no_writes);
  }

  SECTION("each ControlPlane has a pair of its own, with the configured images") {
    const Running keelson = start({given_account, "loops.authenticator.image=example.com/server:1",
                                   "loops.authenticator.init_image=example.com/init:1"});
    for (const Plane& plane : {demo, Plane{{ns, "other"}}}) plane.create();
    for (const Plane& plane : {demo, Plane{{ns, "other"}}}) {
      plane.becomes(ConditionStatus::True);
      CHECK(contains(string_at(plane.config(), "/data/config.yaml"),
                     "role/KitDPRole-" + plane.key.name + "\n"));
      const PodSpec pod = must(from_json<DaemonSet>(plane.daemon())).spec.template_.spec;
      CHECK(pod.node_selector == Labels{{"kit.k8s.sh/app", plane.key.name + "-apiserver"}});
      CHECK(pod.volumes.at(0).config_map.value().name == plane.config_key().name);
      CHECK(pod.containers.at(0).image == "example.com/server:1");
      CHECK(pod.init_containers.at(0).image == "example.com/init:1");
    }
  }

  SECTION("nothing is made until the account is known, and then it is not asked for again") {
    FakeEc2Metadata service{api().runner};
    service.token_status = 500;
    const Running keelson{"authenticator",
                          {"runtime.namespaces=" + ns},
                          {{"AWS_EC2_METADATA_SERVICE_ENDPOINT", service.url()},
                           {"AWS_EC2_METADATA_DISABLED", std::nullopt}}};
    demo.create();
    CHECK(contains(demo.becomes(ConditionStatus::False), "status 500"));
    CHECK((demo.config().is_null() && demo.daemon().is_null()));
    service.token_status = 200;
    demo.becomes(ConditionStatus::True);
    CHECK(contains(string_at(demo.config(), "/data/config.yaml"), "- \"012345678901\"\n"));
    const int requests = service.requests;
    const Plane other{{ns, "other"}};
    other.create();
    other.becomes(ConditionStatus::True);
    CHECK(service.requests == requests);
  }

  SECTION("what cannot heal is said once in the conditions, and nothing is written") {
    const Plane fits{{ns, std::string(53, 'a')}};
    const Plane too_long{{ns, std::string(54, 'a')}};
    const Plane contested{{ns, "contested"}};
    const Plane later{{ns, "later"}};
    ConfigMap config = contested.unowned().first;
    config.metadata.owner_references = {{"v1", "Pod", "rival", "1234", true}};
    const Object rivals = api().create(to_json(config));
    DaemonSet daemon = later.unowned().second;
    daemon.spec.selector.match_labels = daemon.spec.template_.metadata.labels = {{"new", "form"}};
    api().create(to_json(daemon));
    for (const Plane& plane : {fits, too_long, contested, later}) plane.create();

    Running keelson = start({given_account});
    fits.becomes(ConditionStatus::True);
    CHECK(contains(too_long.becomes(ConditionStatus::False), "53 characters"));
    CHECK(contains(contested.becomes(ConditionStatus::False), "controlled by Pod rival"));
    CHECK(contains(later.becomes(ConditionStatus::False), "selector new=form"));
    CHECK(keelson.parked());
    CHECK(keelson.writes_on_restart() == no_writes);
    CHECK((too_long.config().is_null() && later.config().is_null()));
    CHECK(contested.config() == rivals.json);

    api().remove(config_kind, contested.config_key());
    api().remove(daemon_kind, later.daemon_key());
    contested.becomes(ConditionStatus::True);
    later.becomes(ConditionStatus::True);
  }

  SECTION("the DaemonSet is not touched if the ConfigMap is refused") {
    api().create(to_json(
        ConfigMap{.metadata = {.name = demo.config_key().name, .ns = ns}, .immutable = true}));
    demo.create();
    const Running keelson = start({given_account});
    CHECK(contains(demo.becomes(ConditionStatus::False), "immutable"));
    CHECK(keelson.parked());
    CHECK(demo.daemon().is_null());
  }

  SECTION("a ControlPlane that is being deleted is left alone") {
    const Running keelson = start({given_account});
    demo.create({"kit.k8s.sh/control-plane"});
    demo.becomes(ConditionStatus::True);
    keelson.settle();
    const std::size_t mark = Running::mark();
    api().remove(plane_kind, demo.key);
    api().remove(config_kind, demo.config_key());
    api().remove(daemon_kind, demo.daemon_key());
    keelson.settle();
    CHECK(keelson.writes_since(mark) == no_writes);
  }

  SECTION("a ControlPlane made again takes over its predecessor's objects") {
    const Running keelson = start({given_account});
    demo.create();
    demo.becomes(ConditionStatus::True);
    api().remove(plane_kind, demo.key);
    const Object again = demo.create();
    demo.becomes(ConditionStatus::True);
    CHECK(demo.daemon().at_pointer("/metadata/ownerReferences") ==
          to_json(std::vector{controller_reference(again)}));
  }
}

TEST_CASE("an account id that is not 12 digits is a configuration error", "[authenticator]") {
  const auto exit = testkit::run_command(keelson_command(
      {"run", "--controllers", "authenticator", "--set", "loops.authenticator.account_id=123"}));
  CHECK(exit.code == 2);
  CHECK(contains(exit.err, "12 digits"));
}

}  // namespace
}  // namespace keelson::test::authenticator
