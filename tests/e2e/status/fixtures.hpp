#pragma once
#include <keelson/testkit/temp_dir.hpp>
#include "support/check.hpp"
#include "support/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

namespace keelson::test {

using testkit::eventually;
using testkit::Exit;
using testkit::Process;

inline Exit run_keelson(std::vector<std::string> args, std::string input = {}) {
  Exit exit = testkit::run_command(keelson_command(std::move(args), std::move(input)));
  UNSCOPED_INFO(exit);
  return exit;
}

/// `keelson wait` in the background, printing events.
inline Process start_wait(std::string manifests, std::vector<std::string> args = {}) {
  args.insert(args.begin(), {"wait", "-f", "-", "--timeout", "5m", "-o", "events"});
  return Process{keelson_command(std::move(args), std::move(manifests))};
}

inline bool says(const Process& process, std::string_view text) {
  const bool said = eventually([&] { return contains(process.out(), text) || !process.running(); });
  UNSCOPED_INFO(process.out() << process.err());
  return said && contains(process.out(), text);
}

/// "default/a=Current b=NotFound ", from `-o json`.
inline std::string statuses(const std::string& output) {
  const Json report = json(output);
  std::string text;
  for (const Json& row : report.at("resources").as_array()) {
    const std::string_view ns = string_at(row, "/namespace");
    text += fmt::format("{}{}{}={} ", ns, ns.empty() ? "" : "/", string_at(row, "/name"),
                        string_at(row, "/status"));
  }
  return text;
}

/// One document, for a kind such as "apps/v1 Deployment". The rest is in YAML's flow style.
inline std::string manifest(std::string_view type, std::string_view name,
                            std::string_view metadata = "", std::string_view members = "") {
  const std::size_t space = type.find(' ');
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{name: {}, {}}}, {}}}\n",
                     type.substr(0, space), type.substr(space + 1), name, metadata, members);
}

inline std::string workload(std::string_view kind, std::string_view name) {
  return manifest(fmt::format("apps/v1 {}", kind), name, "",
                  "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},"
                  " spec: {containers: [{name: c, image: i}]}}}");
}

/// A namespaced CRD in the group status.test.
inline std::string definition_of(std::string_view kind, std::string_view plural) {
  return manifest("apiextensions.k8s.io/v1 CustomResourceDefinition",
                  fmt::format("{}.status.test", plural), "",
                  fmt::format("spec: {{group: status.test, scope: Namespaced,"
                              " names: {{kind: {}, plural: {}}}, versions: [{{name: v1,"
                              " served: true, storage: true, subresources: {{status: {{}}}},"
                              " schema: {{openAPIV3Schema: {{type: object,"
                              " x-kubernetes-preserve-unknown-fields: true}}}}}}]}}",
                              kind, plural));
}

/// Does what a controller would. `status` is YAML.
inline void set_status(const std::string& object, const std::string& status) {
  cluster().kubectl(
      {"patch", object, "--subresource=status", "--type=merge", "-p", "status: " + status});
}

inline std::string owned_by(const std::string& kind, const std::string& name) {
  return fmt::format(
      "ownerReferences: [{{apiVersion: apps/v1, kind: {}, name: {}, uid: '{}', controller: true}}]",
      kind, name, string_at(cluster().get({kind, name}), "/metadata/uid"));
}

inline void make_stuck_pod(const std::string& name, const std::string& owner,
                           const std::string& phase, const std::string& waiting) {
  cluster().apply(manifest("v1 Pod", name, owner, "spec: {containers: [{name: c, image: i}]}"));
  set_status("pod/" + name,
             fmt::format("{{phase: {}, containerStatuses: [{{name: c, state: {{waiting: {}}}}}]}}",
                         phase, waiting));
}

/// A kubeconfig for a user with one rule, in the default namespace or everywhere.
inline std::string user_allowed(const std::string& user, const std::string& rule,
                                bool everywhere = false) {
  const std::string role = everywhere ? "ClusterRole" : "Role";
  const std::string type = "rbac.authorization.k8s.io/v1 " + role;
  cluster().apply(manifest(type, user, "", "rules: [" + rule + "]") +
                  manifest(type + "Binding", user, "",
                           fmt::format("roleRef: {{kind: {}, name: {}}},"
                                       " subjects: [{{kind: User, name: {}}}]",
                                       role, user, user)));
  return cluster().kubeconfig_for(user);
}

inline std::vector<testkit::AuditEntry> requests_by(const std::string& user) {
  auto requests = cluster().audit_log();
  std::erase_if(requests, [&](const auto& entry) { return entry.user != user; });
  return requests;
}

}  // namespace keelson::test
