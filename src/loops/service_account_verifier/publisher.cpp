#include "loops/service_account_verifier/publisher.hpp"
#include "loops/workload_identity/accounts.hpp"

namespace keelson::loops::verifier {
namespace {

namespace identity = workload_identity;

constexpr const char* pairs_member = "permitted-ksa-to-gsa-pairs";

bool refuses_content(const Error& error) {
  return error.http_status == 413 || error.http_status == 422;
}

Task<Result<Next>> write_pairs(Ref<ConfigMap> current, std::string pairs, Context ctx) {
  const Key key = published_key();
  ConfigMap wanted = current ? *current : ConfigMap{.metadata = {.name = key.name, .ns = key.ns}};
  wanted.binary_data[pairs_member] = {std::move(pairs)};
  const Client client = ctx.client();
  auto write = current ? client.update(wanted) : client.create(wanted);
  const auto written = co_await std::move(write);
  if (written) co_return Next::idle();
  if (written.is(Errc::conflict) || written.is(Errc::already_exists)) co_return Next::retry();
  if (current && refuses_content(written.error())) {
    // Left in place, it would go on granting pairs that have been revoked.
    ctx.log().error("deleting the ConfigMap, because the server refuses its new content",
                    {{"error", written.error().text()}});
    const auto removed = co_await client.remove(ref_of(*current));
    if (!removed) co_return removed.error().during("deleting the outdated pairs");
  }
  co_return written.error().during("publishing the permitted pairs");
}

class Publisher {
 public:
  Publisher(identity::VerdictInbox inbox, EntryStore accounts, Store<ConfigMap> config_maps)
      : inbox_(std::move(inbox)),
        accounts_(std::move(accounts)),
        config_maps_(std::move(config_maps)) {}

  Task<Result<Next>> reconcile(Context ctx) {
    const auto verdicts = co_await inbox_.take();
    if (!verdicts) co_return verdicts.error();
    for (const identity::Verdict& verdict : *verdicts) table_.record(verdict);
    auto current = co_await ctx.find(config_maps_, published_key());
    if (!current) co_return current.error();
    const auto assessment = assess();
    if (!assessment) co_return assessment.error();

    // Until each claim has had its turn, a write would revoke pairs that are still good.
    caught_up_ = caught_up_ || assessment->complete;
    wanted_ = wanted_ || *current != nullptr || !assessment->grants.empty();
    if (!caught_up_ || !wanted_) co_return Next::idle();
    std::string pairs = identity::encode_grants(assessment->grants);
    if (published_text(*current) == pairs) co_return Next::idle();
    co_return co_await write_pairs(std::move(*current), std::move(pairs), std::move(ctx));
  }

 private:
  [[nodiscard]] Result<identity::Assessment> assess() const {
    const auto accounts = accounts_.entries();
    if (!accounts) return accounts.error();
    std::vector<identity::Claim> claims;
    for (const Ref<Entry>& account : *accounts) {
      const std::string_view email = identity::claimed_email(account);
      if (!email.empty())
        claims.push_back({.account = account->key(), .email = std::string{email}});
    }
    return table_.assess(claims);
  }

  identity::VerdictInbox inbox_;
  EntryStore accounts_;
  Store<ConfigMap> config_maps_;
  identity::VerdictTable table_;
  bool caught_up_ = false;
  bool wanted_ = false;  // A cluster that never used the feature gets no ConfigMap.
};

}  // namespace

Key published_key() { return {"kube-system", "verified-ksa-to-gsa"}; }

Watch published_watch() {
  const Key key = published_key();
  return {.namespaces = {key.ns}, .fields = name_selector(key.name)};
}

std::string_view published_text(const Ref<ConfigMap>& config_map) {
  if (!config_map) return {};
  const auto pairs = config_map->binary_data.find(pairs_member);
  return pairs == config_map->binary_data.end() ? std::string_view{} : pairs->second.value;
}

identity::VerdictInbox install_publisher(Manager& manager, ControllerOptions options) {
  auto loop = manager.control<ConfigMap>("service-account-publisher", published_watch());
  identity::VerdictInbox inbox{loop.handle(), published_key()};
  const auto publisher =
      std::make_shared<Publisher>(inbox, manager.watch<ServiceAccount>(identity::account_watch()),
                                  manager.watch<ConfigMap>(published_watch()));
  loop.options(std::move(options))
      .concurrency(1)
      .may<ConfigMap>({rbac::create}, {.ns = published_key().ns})
      .may<ConfigMap>({rbac::get, rbac::update, rbac::remove},
                      {.ns = published_key().ns, .names = {published_key().name}})
      .watches<ServiceAccount>([](const Entry&) { return std::vector{published_key()}; },
                               identity::account_watch(), {.test = identity::changes_claim})
      .reconcile([publisher](Key, Context ctx) { return publisher->reconcile(std::move(ctx)); });
  return inbox;
}

}  // namespace keelson::loops::verifier
