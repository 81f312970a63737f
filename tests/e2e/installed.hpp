#pragma once
#include <keelson/client.hpp>
#include <keelson/kinds/authorization.hpp>
#include <keelson/kinds/core.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/yaml.hpp>
#include "support/check.hpp"
#include "support/cluster.hpp"

#include <algorithm>
#include <set>

namespace keelson::test {

/// One verb on one resource, such as "update" on "certificatesigningrequests/status".
struct Grant {
  std::string verb;
  std::string resource;

  [[nodiscard]] std::string text() const { return verb + ' ' + resource; }
  auto operator<=>(const Grant&) const = default;
};

/// What `keelson manifests` prints, applied to a real server in a namespace of its own, and a
/// kubeconfig with a token of its ServiceAccount.
class Installed {
 public:
  /// `withheld`, if given, is struck from the roles first.
  explicit Installed(std::vector<std::string> arguments,
                     const testkit::ControlPlane& plane = cluster(), const Grant& withheld = {})
      : plane_(&plane), admin_(must(Client::create(runner_.executor(), plane.config()))) {
    ns_ = must(runner_.run(admin_.create(Namespace{.metadata = {.generate_name = "keelson-"}})))
              .metadata.name;
    arguments.insert(arguments.begin(), {keelson_program(), "manifests", "-n", ns_});
    const testkit::Exit printed = testkit::run_command({.args = std::move(arguments)});
    if (printed.code != 0) throw std::runtime_error{"keelson manifests: " + printed.err};
    for (YamlDocument& document : must(parse_yaml_documents(printed.out))) {
      strike(objects_.emplace_back(Object{std::move(document.value)}), withheld);
    }
    apply();
    kubeconfig_ = account_kubeconfig(plane, ns_);
  }

  /// For the ServiceAccount "keelson" of a namespace.
  static std::filesystem::path account_kubeconfig(const testkit::ControlPlane& plane,
                                                  const std::string& ns) {
    const testkit::Runner runner;
    const Client admin = must(Client::create(runner.executor(), plane.config()));
    const Object issued = must(runner.run(
        admin.post(kind_of<ServiceAccount>(), {ns, "keelson"},
                   json(R"({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest"})"),
                   {.subresource = "token"})));
    return plane.kubeconfig_for(
        ClusterConfig{.server = plane.config().server,
                      .certificate_authority = plane.config().certificate_authority,
                      .token = {.data = std::string{string_at(issued.json, "/status/token")}}});
  }

  [[nodiscard]] const std::string& ns() const { return ns_; }
  [[nodiscard]] std::string user() const { return "system:serviceaccount:" + ns_ + ":keelson"; }
  [[nodiscard]] std::string kubeconfig() const { return kubeconfig_; }

  /// The printed configuration, in a file.
  [[nodiscard]] std::string config() const {
    const auto found = std::ranges::find(objects_, kind_of<ConfigMap>(), &Object::kind);
    return folder_.write("config.toml", string_at(found->json, "/data/config.toml"));
  }

  /// Each returns once the server's authorizer has taken note.
  void apply() const {
    for (const Object& object : objects_) must(runner_.run(admin_.apply(object)));
    await_roles(true);
  }
  void revoke() const {
    for (const Object& object : objects_) {
      if (!object.kind().name.ends_with("Binding")) continue;
      must(runner_.run(admin_.remove(object.kind(), object.key())));
    }
    await_roles(false);
  }

  /// Where the audit log and the roles differ: requests that were refused, and rights that were
  /// never used and have no excuse.
  [[nodiscard]] std::set<std::string> misfits() const {
    std::set<std::string> found;
    std::set<Grant> used;
    for (const testkit::AuditEntry& entry : plane_->audit_log()) {
      if (entry.user != user()) continue;
      const Grant grant{entry.verb, entry.resource};
      used.insert(grant);
      if (entry.status == 403) found.insert("refused: " + grant.text());
      if (entry.verb == "patch" && entry.status == 201) used.insert({"create", entry.resource});
    }
    const std::set<Grant> granted = grants();
    // An approver has something to say only when it cannot decide. tests/e2e/deploy sees each do
    // so.
    if (granted.contains({"update", "certificatesigningrequests/approval"}))
      used.insert({{"create", "events"}, {"patch", "events"}});
    for (const Grant& grant : granted) {
      if (!used.contains(grant) && !is_excused(grant, used))
        found.insert("unused: " + grant.text());
    }
    return found;
  }

  /// Waits for there to be no misfits, and fails the test with those that stay.
  void check_least_privilege() const {
    std::ignore = testkit::eventually([&] { return misfits().empty(); });
    for (const std::string& misfit : misfits()) FAIL_CHECK(misfit);
  }

 private:
  static bool is_excused(const Grant& grant, const std::set<Grant>& used) {
    // Admission asks about these, which the audit log does not show. tests/e2e/deploy withholds
    // each, and sees the loop fail.
    if (grant.resource == "signers" || grant.resource.ends_with("/finalizers")) return true;
    // These show nothing that the watch does not. A server without streaming lists needs the one,
    // and a dry run the other.
    return (grant.verb == "list" || grant.verb == "get") &&
           used.contains({"watch", grant.resource});
  }

  static void strike(Object& object, const Grant& withheld) {
    if (find_at(object.json, "/rules") == nullptr) return;
    JsonArray kept;
    for (Json rule : object.json.at("rules").as_array()) {
      auto verbs = must(from_json<std::vector<std::string>>(rule.at("verbs")));
      if (string_at(rule, "/resources/0") == withheld.resource) std::erase(verbs, withheld.verb);
      rule.at("verbs") = to_json(verbs);
      if (!verbs.empty()) kept.push_back(std::move(rule));
    }
    object.json.at("rules") = std::move(kept);
  }

  [[nodiscard]] std::set<Grant> grants() const {
    std::set<Grant> all;
    for (const Object& object : objects_) {
      if (find_at(object.json, "/rules/0/resources") == nullptr) continue;
      for (const Json& rule : object.json.at("rules").as_array()) {
        for (const Json& verb : rule.at("verbs").as_array()) {
          all.insert({std::string{verb.as_string()}, std::string{string_at(rule, "/resources/0")}});
        }
      }
    }
    return all;
  }

  void await_roles(bool allowed) const {
    for (const Object& role : objects_) {
      if (find_at(role.json, "/rules/0/resources") == nullptr) continue;
      const auto first = [&](const std::string& list) {
        return std::string{string_at(role.json, "/rules/0/" + list + "/0")};
      };
      const SubjectAccessReview question{
          .spec = {.resource_attributes = ResourceAttributes{.ns = role.key().ns,
                                                             .verb = first("verbs"),
                                                             .group = first("apiGroups"),
                                                             .resource = first("resources"),
                                                             .name = first("resourceNames")},
                   .user = user()}};
      if (!testkit::eventually([&] {
            return must(runner_.run(admin_.create(question))).status.allowed == allowed;
          })) {
        throw std::runtime_error{"the authorizer never took note of " + role.key().text()};
      }
    }
  }

  const testkit::ControlPlane* plane_;
  testkit::Runner runner_;
  Client admin_;
  testkit::TempDir folder_;
  std::string ns_;
  std::vector<Object> objects_;
  std::filesystem::path kubeconfig_;
};

}  // namespace keelson::test
