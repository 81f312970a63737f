#include "soak/tenant.hpp"

#include <keelson/kinds/apps.hpp>
#include <keelson/kinds/core.hpp>
#include <keelson/yaml.hpp>

#include <fmt/ranges.h>

#include "identity_support/requests.hpp"
#include "soak/surroundings.hpp"

namespace keelson::test::soak {
namespace {

using Csr = CertificateSigningRequest;

constexpr const char* tenants_namespace = "tenants";
constexpr const char* fleet_version = "placement.kubernetes-fleet.io/v1alpha1";

constexpr std::string_view shared_objects = R"(
{apiVersion: v1, kind: Namespace, metadata: {name: tenants}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: anyone-may-ask}
roleRef: {kind: ClusterRole, name: "system:node-bootstrapper"}
subjects: [{kind: Group, name: "system:authenticated"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: nodes-may-renew}
roleRef: {kind: ClusterRole, name: "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient"}
subjects: [{kind: Group, name: "system:nodes"}]
)";

constexpr std::string_view tenant_objects = R"(
apiVersion: v1
kind: Node
metadata: {{name: {name}}}
spec: {{providerID: "gce://p/{zone}/{name}"}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{name: {name}, namespace: tenants, annotations: {{iam.gke.io/gcp-service-account: "{email}"}}}}
---
apiVersion: v1
kind: Pod
metadata: {{name: {name}, namespace: tenants}}
spec: {{nodeName: {name}, serviceAccountName: {name}, containers: [{{name: c, image: none}}]}}
---
apiVersion: placement.kubernetes-fleet.io/v1alpha1
kind: ResourceOverride
metadata: {{name: {name}, namespace: tenants}}
spec:
  resourceSelectors: [{{group: apps, version: v1, kind: Deployment, name: web}}]
  policy: {{overrideRules: [{{jsonPatchOverrides: [{{op: add, path: /mark, value: {mark}}}]}}]}}
---
apiVersion: placement.kubernetes-fleet.io/v1alpha1
kind: ClusterResourceOverride
metadata: {{name: {name}}}
spec:
  clusterResourceSelectors: [{{group: "", version: v1, kind: Namespace, name: shop}}]
  policy: {{overrideRules: [{{jsonPatchOverrides: [{{op: add, path: /mark, value: {mark}}}]}}]}}
---
apiVersion: kit.k8s.sh/v1alpha1
kind: ControlPlane
metadata: {{name: {name}, namespace: tenants}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {{name: {name}, namespace: tenants}}
spec: {{cloudProvider: aws, clusterDNSDomain: {mark}.local}}
)";

std::vector<Object> objects_of(const std::string& name, const std::string& mark,
                               const std::string& email) {
  const std::string text =
      fmt::format(tenant_objects, fmt::arg("name", name), fmt::arg("mark", mark),
                  fmt::arg("email", email), fmt::arg("zone", Cloud::zone));
  std::vector<Object> objects;
  for (YamlDocument& document : must(parse_yaml_documents(text))) {
    objects.push_back({std::move(document.value)});
  }
  return objects;
}

struct RequestKind {
  const char* suffix;
  const char* approver;
  const char* decision;
  bool gets_certificate;
  CertificateSigningRequestSpec (*spec)(const std::string& node);
};

constexpr std::array<RequestKind, 5> request_kinds{{
    {"-client", "node-certificate-approver", "Approved", true,
     [](const std::string& node) {
       return client_spec(request_pem(node_subject(node)), "system:node:" + node);
     }},
    {"-serving", "node-certificate-approver", "Approved", true,
     [](const std::string& node) { return serving_spec(node, "IP:10.0.0.7,DNS:" + node); }},
    {"-foreign", "node-certificate-approver", "Denied", false,
     [](const std::string& node) { return serving_spec(node, "IP:192.0.2.7"); }},
    {"-istiod", "istiod-certificate-approver", "Approved", false,
     [](const std::string&) {
       return spec_of("pki.gke.io/istiod", {"key encipherment", "digital signature", "server auth"},
                      request_pem({}, alt_names("DNS:istiod.istio-system.svc")),
                      "system:serviceaccount:istio-system:istiod");
     }},
    {"-oidc", "oidc-certificate-approver", "Approved", false,
     [](const std::string&) {
       return spec_of("pki.gke.io/gke-oidc", {"client auth", "server auth"},
                      request_pem({}, alt_names("DNS:gke-oidc-envoy.kube-system.svc")),
                      "system:serviceaccount:anthos-identity-service:gke-oidc");
     }},
}};

/// Creates the request in the name of `spec.username`.
void file_request(const Admin& admin, const Csr& csr) {
  HttpRequest request{
      .method = Method::post,
      .target = "/apis/certificates.k8s.io/v1/certificatesigningrequests",
      .headers = {{"Content-Type", "application/json"}, {"Impersonate-User", csr.spec.username}},
      .body = to_text(to_json(csr))};
  if (csr.spec.username.starts_with("system:node:")) {
    request.headers.push_back({"Impersonate-Group", "system:nodes"});
  }
  std::ignore = admin.insist([&] { return admin.client.request(request); }, Errc::already_exists);
}

/// Such as "0:a 1:b*": each snapshot's index and mark, with a star on the latest.
std::string history_of(const std::vector<Object>& snapshots) {
  std::vector<std::string> steps;
  for (const Object& snapshot : snapshots) {
    const ObjectMeta metadata = must(snapshot.metadata());
    steps.push_back(fmt::format(
        "{}:{}{}", metadata.label("kubernetes-fleet.io/override-index").value_or("?"),
        string_at(snapshot.json,
                  "/spec/overrideSpec/policy/overrideRules/0/jsonPatchOverrides/0/value"),
        metadata.label("kubernetes-fleet.io/is-latest-snapshot") == "false" ? "" : "*"));
  }
  return fmt::format("{}", fmt::join(steps, " "));
}

std::string text_at(const Json& root, std::string_view pointer) {
  return std::string{string_at(root, pointer)};
}

/// Null if `text` is empty.
Json json_or_null(std::string_view text) { return text.empty() ? Json{} : json(text); }

}  // namespace

void Tenant::prepare(const Surroundings& world) {
  world.admin.cluster.apply(std::string{shared_objects});
}

Tenant::Tenant(Surroundings& world, std::size_t number)
    : world_(&world), name_(fmt::format("tenant-{}", number)) {
  apply_objects();
  file_requests();
}

void Tenant::change() {
  stage_ = Stage::changed;
  apply_objects();
  const Admin& admin = world_->admin;
  const Node rebooted{.metadata = {.name = name_}, .status = {.node_info = {.boot_id = mark()}}};
  must(admin.insist([&] { return admin.client.apply_status(rebooted); }));
  admin.remove(kind_of<DaemonSet>(), {tenants_namespace, name_ + "-authenticator"});
  remove_requests();
  file_requests();
}

void Tenant::remove() {
  stage_ = Stage::deleted;
  for (const Object& object : objects_of(name_, mark(), email())) {
    if (object.kind() != kind_of<Node>()) world_->admin.remove(object.kind(), object.key());
  }
  remove_requests();
}

void Tenant::sweep() const {
  const Admin& admin = world_->admin;
  admin.remove(kind_of<Node>(), {.name = name_});
  admin.remove(kind_of<DaemonSet>(), {tenants_namespace, name_ + "-authenticator"});
  admin.remove(kind_of<ConfigMap>(), {tenants_namespace, name_ + "-auth-config"});
  admin.remove(kind_of<ConfigMap>(), {tenants_namespace, name_ + "-kubedns"});
}

void Tenant::apply_objects() {
  world_->cloud.put_vm(name_, "mark=" + mark());
  for (const Object& object : objects_of(name_, mark(), email())) world_->admin.apply(object);
}

void Tenant::file_requests() {
  first_authority_ = world_->authority.certificates.size() - 1;
  for (const RequestKind& kind : request_kinds) {
    file_request(world_->admin,
                 {.metadata = {.name = name_ + kind.suffix}, .spec = kind.spec(name_)});
  }
}

void Tenant::remove_requests() const {
  for (const RequestKind& kind : request_kinds) {
    world_->admin.remove(kind_of<Csr>(), {.name = name_ + kind.suffix});
  }
}

std::vector<Finding> Tenant::inspect() const {
  std::vector<Finding> findings;
  inspect_identity(findings);
  inspect_overrides(findings);
  if (stage_ == Stage::deleted) return findings;
  inspect_requests(findings);
  inspect_children(findings);
  return findings;
}

void Tenant::inspect_requests(std::vector<Finding>& findings) const {
  const auto describe = [&](const std::string& pem) -> std::string {
    if (pem.empty()) return "no certificate";
    const Certificate issued{pem};
    const auto& authorities = world_->authority.certificates;
    for (std::size_t at = first_authority_; at < authorities.size(); ++at) {
      if (issued.verifies(Certificate{authorities[at]}, X509_PURPOSE_ANY)) return issued.subject();
    }
    return "a certificate from a retired CA";
  };
  for (const RequestKind& kind : request_kinds) {
    const std::string name = name_ + kind.suffix;
    const auto csr = must(from_json<Csr>(world_->admin.find(kind_of<Csr>(), {.name = name})));
    std::string decisions;
    for (const auto& condition : csr.status.conditions) decisions += condition.type;
    findings.push_back({kind.approver, name, decisions, kind.decision});
    findings.push_back(
        {"certificate-signer", name, describe(csr.status.certificate.value),
         kind.gets_certificate ? "/O=system:nodes/CN=system:node:" + name_ : "no certificate"});
  }
}

void Tenant::inspect_identity(std::vector<Finding>& findings) const {
  const bool gone = stage_ == Stage::deleted;
  const Json node = world_->admin.find(kind_of<Node>(), {.name = name_});
  findings.push_back({"node-annotator", name_, text_at(node, "/metadata/labels/mark"), mark()});

  const Json map = world_->admin.find(kind_of<ConfigMap>(), {"kube-system", "verified-ksa-to-gsa"});
  const Json pairs =
      json_or_null(must(decode_base64(string_at(map, "/binaryData/permitted-ksa-to-gsa-pairs"))));
  findings.push_back({"service-account-verifier", name_,
                      text_at(pairs, "/" + escape_pointer(Key{tenants_namespace, name_}.text())),
                      gone ? "" : email()});
  findings.push_back({"node-syncer", name_, world_->cloud.synced(name_),
                      gone ? "[]" : fmt::format(R"(["{}"])", email())});
}

void Tenant::inspect_overrides(std::vector<Finding>& findings) const {
  constexpr std::array wanted_by_stage{"0:a*", "0:a 1:b*", "deleted"};
  const auto inspect_one = [&](const char* loop, const std::string& kind, const std::string& ns) {
    const bool exists = !world_->admin.find({fleet_version, kind}, {ns, name_}).is_null();
    const auto snapshots = world_->admin.list(
        {fleet_version, kind + "Snapshot"},
        {.ns = ns, .labels = "kubernetes-fleet.io/parent-resource-override=" + name_});
    findings.push_back({loop, name_, (exists ? "" : "deleted") + history_of(snapshots),
                        wanted_by_stage.at(static_cast<std::size_t>(stage_))});
  };
  inspect_one("resource-override", "ResourceOverride", tenants_namespace);
  inspect_one("cluster-resource-override", "ClusterResourceOverride", "");
}

void Tenant::inspect_children(std::vector<Finding>& findings) const {
  const auto find = [&](const Kind& kind, const char* suffix) {
    return world_->admin.find(kind, {tenants_namespace, name_ + suffix});
  };
  const auto owned = [&](const Kind& kind, const char* suffix) -> Finding {
    return {"authenticator", name_ + suffix,
            text_at(find(kind, suffix), "/metadata/ownerReferences/0/name"), name_};
  };
  findings.push_back(owned(kind_of<ConfigMap>(), "-auth-config"));
  findings.push_back(owned(kind_of<DaemonSet>(), "-authenticator"));
  const Conditions conditions =
      must(conditions_of({find({"kit.k8s.sh/v1alpha1", "ControlPlane"}, "")}));
  findings.push_back({"authenticator", name_,
                      is_condition_true(conditions, "Ready") ? "ready" : "not ready", "ready"});

  const Json dns =
      json_or_null(string_at(find(kind_of<ConfigMap>(), "-kubedns"), "/data/kubeDNS.json"));
  findings.push_back(
      {"kubedns-defaults", name_ + "-kubedns", text_at(dns, "/domain"), mark() + ".local"});
}

}  // namespace keelson::test::soak
