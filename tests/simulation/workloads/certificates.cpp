#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>

#include <algorithm>
#include <array>
#include <set>
#include "identity_support/requests.hpp"
#include "loops/certificate_signer/local_issuer.hpp"
#include "loops/certificate_signer/remote_issuer.hpp"
#include "loops/gke_service_approvers/approvers.hpp"
#include "loops/node_certificate_approver/kubernetes_policy.hpp"
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

namespace signer = loops::signer;

enum class Decision : std::uint8_t { none, approved, denied };

struct Sample {
  CertificateSigningRequestSpec spec;
  Decision deserved = Decision::none;  ///< From the approvers, once the requester has its role.
};

/// Keys are slow to make, so all runs share these.
struct Samples {
  static constexpr const char* latecomer = "latecomer";  ///< Gets its role during the run.
  static constexpr const char* stranger = "stranger";    ///< Never does.

  explicit Samples(WallTime now) {
    const pki::KeyHandle key = test::new_key();
    certificate = test::self_signed(key, 100L * 365);
    const signer::AuthorityPaths paths{files.write("ca.crt", certificate),
                                       files.write("ca.key", test::private_pem(key))};
    authority = signer::AuthorityFiles::open(paths, now, Logger{}).value();

    const std::string node = test::request_pem(test::node_subject("n1"));
    const auto service = [](const char* signer_name, std::vector<std::string> usages,
                            const char* host, const std::string& account) {
      return test::spec_of(signer_name, std::move(usages),
                           test::request_pem({}, test::alt_names(std::string{"DNS:"} + host)),
                           "system:serviceaccount:" + account);
    };
    const auto istiod = [&](const std::string& account) {
      return service("pki.gke.io/istiod", {"key encipherment", "digital signature", "server auth"},
                     "istiod.istio-system.svc", account);
    };
    const auto oidc = [&](const std::string& account) {
      return service("pki.gke.io/gke-oidc", {"client auth", "server auth"},
                     "gke-oidc.kube-system.svc", account);
    };
    all = {{test::client_spec(node, "kubelet-bootstrap"), Decision::approved},
           {test::client_spec(node, "system:node:n1"), Decision::approved},
           {test::client_spec(node, latecomer), Decision::approved},
           {test::client_spec(node, stranger), Decision::none},
           {test::serving_spec("n1", "IP:10.0.0.5"), Decision::approved},
           {test::serving_spec("n1", "IP:192.168.0.5"), Decision::denied},
           {istiod("istio-system:istiod"), Decision::approved},
           {istiod("team:web"), Decision::denied},
           {oidc("anthos-identity-service:gke-oidc"), Decision::approved},
           {oidc("team:web"), Decision::denied},
           {test::spec_of("example.com/other", {"client auth"}, node, "admin"), Decision::none}};
  }

  testkit::TempDir files;
  std::string certificate;
  std::shared_ptr<signer::AuthorityFiles> authority;
  std::vector<Sample> all;
};

const Samples& shared_samples(WallTime now) {
  static const Samples samples{now};
  return samples;
}

class CertificateWorkload final : public Workload {
 public:
  explicit CertificateWorkload(World& world)
      : Workload(world),
        samples_(shared_samples(world.clock()->wall_time())),
        signs_remotely_(world.users.percent(50)),
        signers_(signs_remotely_ ? signer::remote_signers() : kubelet_signers()) {
    world.serve({"discovery.k8s.io/v1", "EndpointSlice"}, true);
    world.serve({"authorization.k8s.io/v1", "SubjectAccessReview"}, false);
    world.fakes["/apis/authorization.k8s.io/v1/subjectaccessreviews"] =
        [this](std::string_view, const Json& review) { return answer_review(review); };
    world.fakes["/sign"] = [this](std::string_view, const Json& request) { return sign(request); };
  }

  void install(const Host& host) override {
    namespace approver = loops::node_approver;
    const approver::ServingRules serving{.ranges = {IpRange::parse("10.0.0.0/24").value()},
                                         .names = [](const std::string&) { return true; },
                                         .resolve_names = false};
    approver::install(host.manager, host.options,
                      approver::kubernetes_policy(host.manager, {.serving = serving}, "10.1.0.1"));
    loops::gke_services::install_istiod(host.manager, host.options);
    loops::gke_services::install_oidc(host.manager, host.options);
    signer::install(host.manager, host.options, signers_, issuer_for(host));
  }

  void act() override {
    latecomer_has_role_ = latecomer_has_role_ || world_.users.percent(5);
    const Key key{"", world_.users.pick(std::array{"csr-a", "csr-b", "csr-c"})};
    const auto found = filed_.find(key);
    if (found == filed_.end()) return file(key);
    switch (world_.users.below(5)) {
      case 0: return decide_as_admin(key, found->second);
      case 1:
        return world_.change(kind(), key, {{label_at("edit"), Json(std::to_string(++edits_))}});
      default:
        world_.remove(kind(), key);
        filed_.erase(found);
        if (world_.users.percent(70)) file(key);
    }
  }

  void audit(const Write& write) override {
    if (!write.to("/certificatesigningrequests/")) return;
    const Key key = write.result.key();
    Filed& before = filed_.at(key);
    const Json& after = write.result.json;
    const std::string_view certificate = string_at(after, "/status/certificate");
    const Decision decision = decision_in(after);
    world_.require(certificate.empty() || before.decision == Decision::approved,
                   "no certificate without approval", key);
    world_.require(certificate.empty() || is_ours(before), "no certificate of another signer", key);
    world_.require(!before.issued, "a request with a certificate is left alone", key);
    world_.require(find_at(after, "/status/conditions/1") == nullptr &&
                       (before.decision == Decision::none || decision == before.decision),
                   "a decision is final", key);
    world_.require(before.decision != Decision::none || decision == deserved_by(before),
                   "a request gets only the decision that it deserves", key);
    record(before, decision);
    before.issued = !certificate.empty();
  }

  void check_converged() override {
    for (const auto& [key, filed] : filed_) {
      world_.require(filed.decision != Decision::none || deserved_by(filed) == Decision::none,
                     "every request that can be decided ends decided", key);
      world_.require(filed.issued == (filed.decision == Decision::approved && is_ours(filed)),
                     "every approved request ends with a certificate", key);
    }
  }

 private:
  struct Filed {
    const Sample* sample = nullptr;
    std::string uid;
    Decision decision = Decision::none;
    bool issued = false;
  };

  static const Kind& kind() { return kind_of<CertificateSigningRequest>(); }
  static std::vector<std::string> kubelet_signers() {
    return {"kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving"};
  }
  static Decision decision_in(const Json& request) {
    const std::string_view type = string_at(request, "/status/conditions/0/type");
    if (type.empty()) return Decision::none;
    return type == "Approved" ? Decision::approved : Decision::denied;
  }

  [[nodiscard]] bool is_ours(const Filed& filed) const {
    return std::ranges::count(signers_, filed.sample->spec.signer_name) > 0;
  }
  [[nodiscard]] bool has_role(std::string_view user) const {
    return user != Samples::stranger && (user != Samples::latecomer || latecomer_has_role_);
  }
  [[nodiscard]] Decision deserved_by(const Filed& filed) const {
    return has_role(filed.sample->spec.username) ? filed.sample->deserved : Decision::none;
  }

  void file(const Key& key) {
    const Sample& sample = samples_.all[world_.users.below(samples_.all.size())];
    world_.create(kind(), key,
                  {{"/spec/signerName", Json(sample.spec.signer_name)},
                   {"/spec/username", Json(sample.spec.username)},
                   {"/spec/usages", to_json(sample.spec.usages)},
                   {"/spec/request", Json(encode_base64(sample.spec.request.value))}});
    filed_[key] = {.sample = &sample, .uid = std::string{world_.find(kind(), key)->uid()}};
  }

  void decide_as_admin(const Key& key, Filed& filed) {
    const bool approves = world_.users.percent(50);
    if (filed.decision != Decision::none) return;
    JsonArray conditions;
    conditions.emplace_back(
        JsonObject{{"type", approves ? "Approved" : "Denied"}, {"status", "True"}});
    world_.change(kind(), key, {{"/status/conditions", conditions}});
    record(filed, approves ? Decision::approved : Decision::denied);
  }

  void record(Filed& filed, Decision decision) {
    filed.decision = decision;
    if (decision == Decision::approved) approved_uids_.insert(filed.uid);
  }

  [[nodiscard]] Answer answer_review(Json review) const {
    const bool allowed = has_role(string_at(review, "/spec/user"));
    review.as_object()["status"].emplace_object()["allowed"] = allowed;
    return {.body = std::move(review), .status = 201};
  }

  Answer sign(Json request) {
    const Object asked{request};
    world_.require(approved_uids_.contains(asked.uid()), "no certificate without approval",
                   asked.key());
    request.as_object()["status"].emplace_object()["certificate"] =
        encode_base64(samples_.certificate);
    return {.body = std::move(request), .wrote = true};
  }

  [[nodiscard]] Ref<signer::Issuer> issuer_for(const Host& host) const {
    if (signs_remotely_)
      return signer::remote_issuer(host.webhook("/sign"), host.environment.metrics);
    signer::Authorities authorities;
    for (const std::string& name : signers_) authorities.emplace(name, samples_.authority);
    return signer::local_issuer(std::move(authorities), 24h, host.manager.options());
  }

  const Samples& samples_;
  bool signs_remotely_;
  std::vector<std::string> signers_;
  std::map<Key, Filed> filed_;
  std::set<std::string, std::less<>> approved_uids_;  // Also of requests that have gone.
  bool latecomer_has_role_ = false;
  int edits_ = 0;
};

}  // namespace

std::unique_ptr<Workload> certificate_workload(World& world) {
  return std::make_unique<CertificateWorkload>(world);
}

}  // namespace keelson::simulation
