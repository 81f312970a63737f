#include "bench/scenarios/certificates.hpp"

#include <fmt/format.h>
#include <keelson/kinds/authorization.hpp>
#include <keelson/testkit/simulated_server.hpp>

#include "bench/cluster/account.hpp"
#include "bench/cluster/csr_load.hpp"
#include "bench/cluster/programs.hpp"

namespace keelson::bench {
namespace {

/// The simulated server has no RBAC, so it is told to allow every requester.
void allow_every_requester(testkit::SimulatedServer& server) {
  server.add_kind({.kind = kind_of<SubjectAccessReview>(), .plural = "subjectaccessreviews"});
  SubjectAccessReview allowed;
  allowed.status.allowed = true;
  server.respond({.verb = "create", .resource = "subjectaccessreviews"},
                 {.status = 201,
                  .headers = {{"Content-Type", "application/json"}},
                  .body = to_text(to_json(allowed))},
                 testkit::always);
}

std::vector<std::string> settings_of(const Options& options) {
  std::vector<std::string> settings;
  if (options.threads > 0) settings.push_back(fmt::format("runtime.threads={}", options.threads));
  if (options.concurrency == 0) return settings;
  for (const char* loop : {"node-certificate-approver", "certificate-signer"}) {
    settings.push_back(fmt::format("loops.{}.concurrency={}", loop, options.concurrency));
  }
  return settings;
}

/// Without `kubeconfig` for a program of its own, it relies on loops that already run.
Report drive(const Options& options, CsrLoad& load, const std::filesystem::path& kubeconfig) {
  Report report{.options = options};
  const SigningAuthority authority;
  std::optional<Subject> keelson;
  if (!kubeconfig.empty()) {
    keelson.emplace(keelson_signing(kubeconfig, authority, settings_of(options)));
    report.rss_bytes_at_start = keelson->resident_bytes();
  }
  const Subject* subject = keelson ? &*keelson : nullptr;
  report.top_rate = load.backlog(options.count, subject);
  if (options.seconds > 0) {
    const double rate = options.pace(report.top_rate->per_second);
    report.paced = load.paced(std::min(options.paced_events(rate), options.count), rate, subject);
  }
  if (keelson) report.peak_rss_bytes = keelson->peak_resident_bytes();
  report.signed_by_others = load.signed_by_others(authority.certificate());
  return report;
}

}  // namespace

Report run_certificates(const Options& options) {
  const std::size_t requests = 2 * options.count;
  if (options.kubeconfig.empty()) {
    testkit::SimulatedServer server{{.history = 8 * requests, .log_requests = false}};
    allow_every_requester(server);
    server.set_latency(from_seconds(options.server_latency_ms / 1000));
    Driver driver{server.config()};
    CsrLoad load{driver, requests};
    return drive(options, load, server.kubeconfig());
  }

  const ClusterConfig cluster = or_throw(
      ClusterConfig::discover({.kubeconfig = options.kubeconfig, .context = options.context}));
  Driver driver{cluster};
  CsrLoad load{driver, requests};
  std::optional<ConfinedAccount> account;
  if (!options.deployed) account.emplace(driver, cluster, load.names());
  Report report = drive(options, load, account ? account->kubeconfig() : "");
  driver.clean_up();
  return report;
}

}  // namespace keelson::bench
