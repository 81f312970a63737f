#include <fmt/format.h>

#include "app/loops/google_keys.hpp"
#include "app/run/loop.hpp"
#include "loops/certificate_signer/local_issuer.hpp"
#include "loops/certificate_signer/remote_issuer.hpp"
#include "loops/certificate_signer/terms.hpp"

namespace keelson::app {
namespace {

namespace certificates = loops::certificates;
namespace signer = loops::signer;

class SignerLoop final : public Loop {
 public:
  static constexpr About about{.name = signer::loop_name,
                               .summary = "Signs approved certificate requests"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return certificates::default_options();
  }

  void declare(Keys& keys) override {
    keys.list("signers", signers_).check([this]() -> Result<void> {
      if (signers_.empty()) return bad_input("name at least one signer");
      for (const std::string& name : signers_) {
        if (name.find('*') == std::string::npos) continue;
        return bad_input(fmt::format(R"("{}" is a pattern: name each signer in full)", name));
      }
      return {};
    });
    keys.path("ca_cert", authority_.certificate);
    keys.path("ca_key", authority_.key);
    keys.path("serving_ca_cert", serving_authority_.certificate);
    keys.path("serving_ca_key", serving_authority_.key);
    keys.duration("lifetime", lifetime_, signer::shortest_lifetime);
    keys.path("remote_kubeconfig", remote_);
    keys.duration("cloud_timeout", timeout_, std::chrono::milliseconds{1});
  }

  [[nodiscard]] Result<void> check(const Keys& keys) const override {
    if (!remote_.empty()) {
      if (authority_.key.empty() && serving_authority_.key.empty()) return {};
      return keys.invalid("remote_kubeconfig", "give a remote signer or a local CA, not both");
    }
    if (authority_.certificate.empty() || authority_.key.empty()) {
      return keys.invalid(authority_.certificate.empty() ? "ca_cert" : "ca_key",
                          "the signer needs ca_cert and ca_key, or else remote_kubeconfig");
    }
    if (serving_authority_.certificate.empty() != serving_authority_.key.empty()) {
      return keys.invalid(serving_authority_.key.empty() ? "serving_ca_cert" : "serving_ca_key",
                          "serving_ca_cert and serving_ca_key go together");
    }
    for (const std::string& name : signers_) {
      if (signer::can_sign_locally(name)) continue;
      return keys.invalid(
          "signers",
          fmt::format(R"(a local CA cannot sign for "{}", only for {}, {} and {})", name,
                      certificates::kubelet_client_signer, certificates::kubelet_serving_signer,
                      certificates::client_signer));
    }
    return {};
  }

  [[nodiscard]] StringMap presumed_files() const override {
    if (!remote_.empty() || !authority_.certificate.empty() || !authority_.key.empty()) return {};
    return {{"ca_cert", "ca.crt"}, {"ca_key", "ca.key"}};
  }

  [[nodiscard]] Result<Controllers> install(const LoopSetup& setup) override {
    auto issuer = remote_.empty() ? local_issuer(setup) : remote_issuer(setup);
    if (!issuer) return issuer.error();
    // A remote signer's refusal becomes an Event.
    if (!remote_.empty()) certificates::declare_events(setup.manager);
    return Controllers{
        signer::install(setup.manager, setup.options, signers(), std::move(*issuer))};
  }

 private:
  [[nodiscard]] std::vector<std::string> signers() const {
    if (!signers_.empty()) return signers_;
    if (!remote_.empty()) return signer::remote_signers();
    return {std::string{certificates::kubelet_client_signer},
            std::string{certificates::kubelet_serving_signer}};
  }

  [[nodiscard]] Result<Ref<signer::Issuer>> local_issuer(const LoopSetup& setup) const {
    const ManagerOptions& manager = setup.manager.options();
    signer::Authorities authorities;
    for (const std::string& name : setup.will_run ? signers() : std::vector<std::string>{}) {
      const bool apart =
          name == certificates::kubelet_serving_signer && !serving_authority_.key.empty();
      const signer::AuthorityPaths& paths = apart ? serving_authority_ : authority_;
      auto files = setup.shared.get<signer::AuthorityFiles>(apart ? "serving" : "", [&] {
        return signer::AuthorityFiles::open(paths, manager.clock->wall_time(), manager.log);
      });
      if (!files) return files.error();
      authorities.emplace(name, std::move(*files));
    }
    return signer::local_issuer(std::move(authorities), lifetime_, manager);
  }

  [[nodiscard]] Result<Ref<signer::Issuer>> remote_issuer(const LoopSetup& setup) const {
    const cloud::Environment environment = cloud_environment(setup, timeout_);
    if (!setup.will_run)
      return signer::remote_issuer(cloud::Webhook::unreachable(environment), environment.metrics);
    auto config = ClusterConfig::discover({.kubeconfig = remote_});
    if (!config) return setup.keys.invalid("remote_kubeconfig", config.error().text());
    auto service = cloud::Webhook::create(std::move(*config), nullptr, std::nullopt, environment);
    if (!service) {
      return setup.keys.invalid("remote_kubeconfig",
                                service.error().during(remote_.string()).text());
    }
    return signer::remote_issuer(std::move(*service), environment.metrics);
  }

  std::vector<std::string> signers_;  ///< Empty unless given.
  signer::AuthorityPaths authority_;
  signer::AuthorityPaths serving_authority_;
  Duration lifetime_ = std::chrono::days{365};
  std::filesystem::path remote_;
  Duration timeout_ = std::chrono::seconds{30};
};

const RegisterLoop<SignerLoop> signer_loop;

}  // namespace
}  // namespace keelson::app
