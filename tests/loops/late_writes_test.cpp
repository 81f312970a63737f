#include <keelson/kinds/apps.hpp>
#include <keelson/text.hpp>
#include "loops/authenticator/loop.hpp"
#include "loops/kubedns_defaults/loop.hpp"
#include "loops/overrides/history.hpp"
#include "loops/overrides/loop.hpp"
#include "support/rig.hpp"

namespace keelson::test::late_writes {
namespace {

/// A loop whose write is held up on its way, as a frozen replica's is, while another replica works.
struct Overtaken : Rig {
  const Key parent{"team", "a"};
  Manager replica = manager();

  void serve(const Kind& kind) {
    server.add_kind({.kind = kind,
                     .plural = lower_case(kind.name) + "s",
                     .subresources = {"status"},
                     .namespaced = true});
  }
  void create_parent(const Kind& kind, std::string_view spec) {
    serve(kind);
    Json object = to_json(
        PartialObject{kind.api_version(), kind.name, {.name = parent.name, .ns = parent.ns}});
    object.as_object()["spec"] = json(spec);
    server.put(std::move(object));
  }

  /// Once the child exists, `provoke` has the loop write to it, and `overtake` gets there first.
  void check_refused(const Kind& kind, const Key& child, const std::function<void()>& provoke,
                     const std::function<void()>& overtake) {
    const auto running = runner.start(replica.run());
    REQUIRE(eventually([&] { return !server.get(kind, child).is_null(); }));
    const testkit::RequestMatch write{.verb = "write", .name = child.name};
    const Gate thaw = server.hang(write);
    server.hang(write, testkit::always);
    server.clear_requests();
    provoke();
    REQUIRE(eventually([&] { return server.count(write) == 1; }));
    overtake();
    const Json newer = server.get(kind, child);
    thaw.open();
    CHECK(eventually([&] { return server.count(write) == 2; }));
    CHECK(server.get(kind, child) == newer);
  }

  void check_apply_refused(const Kind& kind, const std::string& suffix) {
    const Key child{parent.ns, parent.name + suffix};
    check_refused(
        kind, child,
        [&] { server.patch(kind, child, json(R"({"metadata":{"ownerReferences":null}})")); },
        [&] { server.patch(kind, child, json(R"({"metadata":{"labels":{"by":"another"}}})")); });
  }
};

TEST_CASE("a late apply of DNS defaults is refused", "[late-writes]") {
  Overtaken rig;
  rig.create_parent({"kops.k8s.io/v1alpha2", "Cluster"},
                    R"({"serviceClusterIPRange":"10.96.0.0/12"})");
  loops::kubedns_defaults::add_loop(rig.replica, {});
  rig.check_apply_refused(kind_of<ConfigMap>(), "-kubedns");
}

TEST_CASE("a late apply of the authenticator's objects is refused", "[late-writes]") {
  namespace authenticator = loops::authenticator;
  Overtaken rig;
  rig.create_parent(kind_of<authenticator::ControlPlane>(), "{}");
  authenticator::add_loop(rig.replica, {.account_id = "123456789012"}, {});
  SECTION("its ConfigMap") {
    rig.check_apply_refused(kind_of<ConfigMap>(), authenticator::config_suffix);
  }
  SECTION("its DaemonSet") {
    rig.check_apply_refused(kind_of<DaemonSet>(), authenticator::daemon_suffix);
  }
}

TEST_CASE("a late clean-up leaves a snapshot of the same name alone", "[late-writes]") {
  namespace overrides = loops::overrides;
  Overtaken rig;
  const Kind kind{"placement.kubernetes-fleet.io/v1alpha1", "ResourceOverride"};
  const Kind snapshots = overrides::snapshot_kind(kind);
  rig.serve(snapshots);
  rig.create_parent(kind, R"({"placement":{"name":"x"}})");
  overrides::add_loop(rig.replica, overrides::Scope::namespaced, {}, {});
  const Key first{"team", "a-0"};
  rig.check_refused(
      snapshots, first, [&] { rig.server.remove(kind, rig.parent); },
      [&] {
        Json namesake = rig.server.get(snapshots, first);
        for (const char* name : {"uid", "resourceVersion"})
          namesake.at("metadata").as_object().erase(name);
        rig.server.remove(snapshots, first);
        rig.server.put(std::move(namesake));
      });
}

}  // namespace
}  // namespace keelson::test::late_writes
