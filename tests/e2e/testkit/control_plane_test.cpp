#include "support/check.hpp"
#include "support/cluster.hpp"
#include "support/thrown.hpp"

namespace keelson::test {

TEST_CASE("the control plane keeps its objects across a crash", "[control-plane]") {
  cluster().apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept}\ndata: {a: b}\n");
  cluster().kill();
  CHECK(cluster().try_kubectl({"get", "--raw", "/readyz"}).code != 0);
  cluster().restart();
  CHECK(string_at(cluster().get({"configmap", "kept"}), "/data/a") == "b");
  CHECK(cluster().get({"configmap", "absent"}).is_null());
}

TEST_CASE("another user meets RBAC and shows in the audit log", "[control-plane]") {
  const auto kubeconfig = cluster().kubeconfig_for("visitor", {"guests"});
  const auto who = cluster().kubectl({"--kubeconfig", kubeconfig, "auth", "whoami"});
  CHECK(contains(who, "guests"));
  CHECK(cluster().try_kubectl({"--kubeconfig", kubeconfig, "get", "secrets"}).code != 0);
  CHECK(testkit::eventually([] {
    return std::ranges::any_of(cluster().audit_log(), [](const testkit::AuditEntry& entry) {
      return entry.user == "visitor" && entry.resource == "secrets" && entry.status == 403;
    });
  }));
}

TEST_CASE("a flag that the API server refuses is reported in its words", "[control-plane]") {
  const auto message =
      thrown_by([] { const testkit::ControlPlane refused{{.flags = {"--no-such-flag"}}}; });
  CHECK(contains(message, "unknown flag: --no-such-flag"));
}

}  // namespace keelson::test
