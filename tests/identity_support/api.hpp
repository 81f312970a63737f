#pragma once
#include <keelson/client.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include "identity_support/requests.hpp"
#include "support/cluster.hpp"

namespace keelson::test {

using Csr = CertificateSigningRequest;
using testkit::eventually;

inline constexpr const char* node_client_role =
    "system:certificates.k8s.io:certificatesigningrequests:nodeclient";
inline constexpr const char* self_client_role =
    "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient";

/// Blocking calls to the real API server, as its administrator or as anyone else.
class Api {
 public:
  Api() {
    bind("system:node-bootstrapper", "Group", "system:authenticated");
    bind(node_client_role, "Group", "system:bootstrappers");
    bind(self_client_role, "Group", "system:nodes");
  }

  template <class T>
  T run(Task<Result<T>> call) const {
    return must(runner.run(std::move(call)));
  }

  const Client& as(const std::string& user) {
    if (!users_.contains(user)) {
      std::vector<std::string> groups;
      if (user.starts_with("system:node:")) groups = {"system:nodes"};
      if (user.starts_with("system:bootstrap:")) groups = {"system:bootstrappers"};
      users_.emplace(user,
                     must(Client::create(runner.executor(), cluster().config_for(user, groups))));
    }
    return users_.at(user);
  }

  void bind(const std::string& role, const std::string& kind, const std::string& name) const {
    run(admin.apply(Object{json(fmt::format(
        R"({{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
             "metadata": {{"name": "{0}-{2}"}}, "roleRef": {{"kind": "ClusterRole", "name": "{0}"}},
             "subjects": [{{"kind": "{1}", "name": "{2}"}}]}})",
        role, kind, name))}));
  }

  /// Files a request as `spec.username`, and gives its name.
  std::string file(const CertificateSigningRequestSpec& spec) {
    const Csr csr{.metadata = {.generate_name = "csr-"}, .spec = spec};
    Result<Csr> made = Error{};
    // A new binding takes a moment to reach the server's authorizer.
    static_cast<void>(eventually([&] {
      made = runner.run(as(spec.username).create(csr));
      return !made.is(Errc::forbidden);
    }));
    return must(made).metadata.name;
  }

  Csr csr(const std::string& name) const { return run(admin.get<Csr>({.name = name})); }

  void add_condition(const std::string& name, const std::string& type) const {
    Csr changed = csr(name);
    changed.status.conditions.push_back({.type = type, .status = "True"});
    run(admin.update(changed, {.subresource = type == "Failed" ? "status" : "approval"}));
  }

  /// Waits for a condition, and gives the last as "Type/Reason: message".
  std::string decision(const std::string& name, std::size_t count = 1) const {
    expect(eventually([&] { return csr(name).status.conditions.size() >= count; }),
           "see a decision on " + name);
    const auto last = csr(name).status.conditions.back();
    return fmt::format("{}/{}: {}", last.type, last.reason, last.message);
  }

  std::string certificate(const std::string& name) const {
    expect(eventually([&] { return !csr(name).status.certificate.value.empty(); }),
           "see a certificate on " + name);
    return csr(name).status.certificate.value;
  }

  bool untouched(const std::string& name) const {
    return csr(name).status == CertificateSigningRequestStatus{};
  }

  /// The text at an address on loopback, or nothing if it does not answer 200.
  std::string fetch(const std::string& address, const std::string& path) const {
    const auto server = must(Transport::create(runner.executor(), {.server = "http://" + address}));
    const auto response = runner.run(server->send({.target = path}));
    return response && response->ok() ? response->body : "";
  }

  testkit::Runner runner;
  Client admin = must(Client::create(runner.executor(), cluster().config()));

 private:
  std::map<std::string, Client> users_;
};

/// The value of the one series whose line begins with `series`, or 0.
inline double sample(const std::string& metrics, const std::string& series) {
  const std::size_t at = metrics.find('\n' + series + ' ');
  return at == std::string::npos ? 0 : std::stod(metrics.substr(at + series.size() + 2, 30));
}

}  // namespace keelson::test
