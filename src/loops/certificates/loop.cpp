#include "loops/certificates/loop.hpp"

#include <boost/json/monotonic_resource.hpp>

#include <algorithm>

namespace keelson::loops::certificates {
namespace {

constexpr const char* signer_pointer = "/spec/signerName";
constexpr const char* conditions_pointer = "/status/conditions";
constexpr const char* certificate_pointer = "/status/certificate";
constexpr const char* created_pointer = "/metadata/creationTimestamp";

bool matches(const Interest& interest, const Entry& entry) {
  if (!entry.field(certificate_pointer).value_or("").empty()) return false;
  const std::string_view signer = entry.field(signer_pointer).value_or("");
  if (std::ranges::find(interest.signers, signer) == interest.signers.end()) return false;
  const auto text = entry.field(conditions_pointer);
  if (!text) return interest.standing == Standing::pending;
  const auto conditions = from_text<std::vector<CsrCondition>>(*text);
  return conditions && standing_of(*conditions, false) == interest.standing;
}

/// By signer, the seconds since the oldest request of interest was made, or 0 if there is none.
std::map<std::string_view, double> oldest_ages(const Interest& interest,
                                               const std::vector<Ref<Entry>>& requests,
                                               WallTime now) {
  std::map<std::string_view, double> ages;
  for (const std::string& signer : interest.signers) ages[signer] = 0;
  for (const Ref<Entry>& request : requests) {
    if (!matches(interest, *request)) continue;
    const auto created = parse_time(request->field(created_pointer).value_or(""));
    if (!created) continue;
    double& age = ages.at(request->field(signer_pointer).value_or(""));
    age = std::max(age, std::chrono::duration<double>{now - *created}.count());
  }
  return ages;
}

/// It is read off the cache at each scrape, for as long as the result is held, so a standby has it
/// too and a deleted request leaves nothing behind.
std::shared_ptr<void> export_oldest_ages(Manager& manager, const Interest& interest) {
  const EntryStore requests = manager.watch<Csr>({.pointers = {created_pointer}});
  const bool undecided = interest.standing == Standing::pending;
  const Metrics& metrics = manager.options().metrics;
  std::map<std::string, Gauge> gauges;
  for (const std::string& signer : interest.signers) {
    if (signer.empty()) continue;
    gauges[signer] = metrics.gauge(
        undecided ? "keelson_csr_oldest_undecided_seconds" : "keelson_csr_oldest_unsigned_seconds",
        undecided ? "Age of the oldest request that is neither approved nor denied."
                  : "Age of the oldest approved request that has no certificate.",
        {{"signer", signer}});
  }
  return metrics.before_render([requests, interest, gauges, clock = manager.options().clock] {
    const auto all = requests.entries();
    if (!all) return;
    const auto ages = oldest_ages(interest, *all, clock->wall_time());
    for (const auto& [signer, gauge] : gauges) gauge.set(ages.at(signer));
  });
}

Result<Filed> read_filed(const Entry& entry) {
  const auto text = entry.json();
  if (!text) return text.error();
  auto csr = from_text<Csr>(*text);
  if (!csr) return csr.error();
  // One block, with room for the certificate, instead of an allocation for each value.
  using Arena = boost::json::monotonic_resource;
  auto whole = parse_json(*text, boost::json::make_shared_resource<Arena>(text->size() * 4));
  if (!whole) return whole.error();
  return Filed{.csr = std::move(*csr), .whole = std::move(*whole)};
}

Task<Result<Next>> handle(const Interest* interest, const Handler* handler, Ref<Entry> entry,
                          Context ctx) {
  if (!matches(*interest, *entry)) co_return Next::idle();
  auto filed = read_filed(*entry);
  if (!filed) co_return filed.error().during("decoding " + entry->key().text()).permanent();
  co_return co_await (*handler)(std::move(*filed), std::move(ctx));
}

}  // namespace

ControllerOptions default_options() {
  return {.concurrency = 20, .backoff = {.first = std::chrono::milliseconds{200}}, .sharded = true};
}

void declare_signers(Manager& manager, rbac::Verb verb, const std::vector<std::string>& signers) {
  std::set<std::string> names{signers.begin(), signers.end()};
  // No request has an empty signer name, and a rule with no names would be for every signer.
  names.erase("");
  if (!names.empty()) manager.may({"certificates.k8s.io", "signers", {verb}, std::move(names)});
}

void declare_events(Manager& manager) {
  // Those about an object with no namespace go to "default".
  manager.may({"events.k8s.io", "events", {rbac::create, rbac::patch}, {}, "default"});
}

Controller add_loop(Manager& manager, std::string name, ControllerOptions options,
                    Interest interest, Handler handler) {
  Predicate wanted{.test =
                       [interest](const Change& change) {
                         return change.after && matches(interest, *change.after);
                       },
                   .pointers = {signer_pointer, conditions_pointer, certificate_pointer}};
  std::shared_ptr<void> ages = export_oldest_ages(manager, interest);
  const char* const written = interest.standing == Standing::pending ? "approval" : "status";
  return manager.control<Csr, Entry>(std::move(name))
      .may<Csr>({rbac::get})
      .may<Csr>({rbac::update}, {.subresource = written})
      .options(std::move(options))
      .when(std::move(wanted))
      .reconcile([interest = std::move(interest), handler = std::move(handler),
                  ages = std::move(ages)](Ref<Entry> entry, Context ctx) {
        return handle(&interest, &handler, std::move(entry), std::move(ctx));
      });
}

JsonObject& status_of(Filed& filed) {
  Json& status = filed.whole.as_object()["status"];
  return status.is_object() ? status.get_object() : status.emplace_object();
}

void add_condition(Filed& filed, std::string type, std::string reason, std::string message) {
  Json& conditions = status_of(filed)["conditions"];
  if (!conditions.is_array()) conditions.emplace_array();
  conditions.get_array().push_back(to_json(CsrCondition{.type = std::move(type),
                                                        .status = "True",
                                                        .reason = std::move(reason),
                                                        .message = std::move(message)}));
}

Task<Result<Ignored>> store(Filed filed, std::string subresource, Context ctx) {
  const Client client = ctx.client();
  co_return co_await client.put<Ignored>(kind_of<Csr>(), filed.csr.metadata.key(),
                                         std::move(filed.whole),
                                         {.subresource = std::move(subresource)});
}

Result<Next> after_failed_store(const Error& error, std::string_view doing) {
  if (error.code == Errc::conflict || error.code == Errc::not_found) return Next::retry();
  return error.during(doing);
}

}  // namespace keelson::loops::certificates
