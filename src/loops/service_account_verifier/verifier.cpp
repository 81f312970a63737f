#include "loops/service_account_verifier/verifier.hpp"
#include "cloud/hms.hpp"
#include "loops/service_account_verifier/publisher.hpp"
#include "loops/service_account_verifier/verdict_tracker.hpp"
#include "loops/workload_identity/accounts.hpp"

namespace keelson::loops::verifier {
namespace {

bool involves_claim(const Change& change) {
  return !workload_identity::claimed_email(change.before).empty() ||
         !workload_identity::claimed_email(change.after).empty();
}

class Verifier {
 public:
  Verifier(Settings settings, EntryStore accounts, Store<ConfigMap> config_maps)
      : settings_(std::move(settings)),
        accounts_(std::move(accounts)),
        config_maps_(std::move(config_maps)) {}

  Task<Result<Next>> reconcile(Key account, Context ctx) {
    // Read once, at the start: a pair that someone writes in later has no standing.
    if (!tracker_) tracker_.emplace(published_grants());
    const Claim claim = workload_identity::claim_of(accounts_, account);
    if (claim.email.empty()) {
      announce(tracker_->answered(claim, false), ctx);
      co_return Next::idle();
    }
    const auto permitted =
        co_await cloud::authorize_mapping(settings_.authorizer, claim.account, claim.email);
    announce(tracker_->answered(claim, permitted), ctx);
    if (!permitted) co_return permitted.error().during("authorizing " + claim.email);
    // A new IAM binding takes minutes to show, so a denial is asked about again.
    co_return *permitted ? Next::after(jittered(settings_.recheck, 0.1)) : Next::retry();
  }

 private:
  [[nodiscard]] Grants published_grants() const {
    const auto published = config_maps_.find(published_key());
    return published ? workload_identity::decode_grants(published_text(*published)) : Grants{};
  }

  void announce(const std::optional<Verdict>& verdict, const Context& ctx) const {
    if (!verdict) return;
    ctx.log().info(verdict->permitted ? "permitted" : "not permitted",
                   {{"email", verdict->claim.email}});
    for (const auto& listener : settings_.listeners) listener.send(*verdict);
  }

  Settings settings_;
  EntryStore accounts_;
  Store<ConfigMap> config_maps_;
  std::optional<VerdictTracker> tracker_;
};

}  // namespace

Controller install(Manager& manager, ControllerOptions options, Settings settings) {
  const Watch accounts = workload_identity::account_watch();
  settings.listeners.push_back(install_publisher(manager, options));
  const auto verifier =
      std::make_shared<Verifier>(std::move(settings), manager.watch<ServiceAccount>(accounts),
                                 manager.watch<ConfigMap>(published_watch()));
  return manager.control<ServiceAccount>(std::string{loop_name}, accounts)
      .options(std::move(options))
      .when({.test = involves_claim})
      .reads<ConfigMap>(published_watch())
      .reconcile([verifier](Key account, Context ctx) {
        return verifier->reconcile(std::move(account), std::move(ctx));
      });
}

}  // namespace keelson::loops::verifier
