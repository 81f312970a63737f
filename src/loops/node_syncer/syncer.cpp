#include "loops/node_syncer/syncer.hpp"
#include <keelson/kinds/core.hpp>
#include "cloud/hms.hpp"
#include "cloud/instance.hpp"
#include "loops/service_account_verifier/publisher.hpp"
#include "loops/workload_identity/accounts.hpp"

#include <atomic>

namespace keelson::loops::syncer {
namespace {

namespace identity = workload_identity;

constexpr const char* node_pointer = "/spec/nodeName";
constexpr const char* account_pointer = "/spec/serviceAccountName";
constexpr const char* provider_pointer = "/spec/providerID";

/// No Node has a namespace, so none has this key.
Key inbox_key() { return {"inbox", "verdicts"}; }

Key account_of(const Entry& pod) {
  return {std::string{pod.ns()}, std::string{pod.field(account_pointer).value_or("")}};
}

std::string zone_of(const Entry& node) {
  const auto vm = cloud::InstanceRef::from_provider_id(node.field(provider_pointer).value_or(""));
  return vm ? vm->zone : std::string{node.label("topology.kubernetes.io/zone").value_or("")};
}

struct Stores {
  EntryStore nodes;
  EntryStore pods;
  EntryStore accounts;
};

class Syncer {
 public:
  Syncer(Installed self, Stores stores, cloud::Webhook service, Timing timing)
      : self_(std::move(self)),
        stores_(std::move(stores)),
        service_(std::move(service)),
        timing_(timing) {}

  /// The node whose set a Pod bears on, if any. Most Pods' accounts claim nothing.
  [[nodiscard]] std::vector<Key> node_of_pod(const Entry& pod) const {
    const std::string_view node = pod.field(node_pointer).value_or("");
    if (node.empty() || identity::claimed_email(stores_.accounts.entry(account_of(pod))).empty()) {
      return {};
    }
    return {Key{.name = std::string{node}}};
  }

  /// The nodes that run the account's Pods, or did lately.
  [[nodiscard]] std::vector<Key> nodes_of_account(const Key& account) const {
    std::set<std::string> names;
    for (const Ref<Entry>& pod : pods_with(account_pointer, account.name, account.ns)) {
      names.emplace(pod->field(node_pointer).value_or(""));
    }
    for (const auto& [name, tracked] : nodes_) {
      if (tracked.record.counts_on(account)) names.insert(name);
    }
    names.erase("");
    std::vector<Key> keys;
    keys.reserve(names.size());
    for (const std::string& name : names) keys.push_back({.name = name});
    return keys;
  }

  Task<Result<Next>> read_verdicts() {
    const auto verdicts = co_await self_.inbox.take();
    if (!verdicts) co_return verdicts.error();
    for (const identity::Verdict& verdict : *verdicts) {
      if (!table_.record(verdict)) continue;
      for (Key& node : nodes_of_account(verdict.claim.account)) {
        self_.controller.wake(std::move(node), "a verdict");
      }
    }
    co_return Next::idle();
  }

  /// An earlier process has published pairs, so it has probably synced nodes too.
  void expect_leftovers() { leftovers_likely_ = true; }

  Task<Result<Next>> sync(Key key, Context ctx) {
    if (!std::exchange(started_, true)) inherit_nodes(ctx.clock()->now());
    const Ref<Entry> node = stores_.nodes.entry(key);
    if (!node) {
      nodes_.erase(key.name);
      co_return Next::idle();
    }
    // Only this key's reconcile erases it, so the reference outlasts the call below.
    Tracked& tracked = nodes_[key.name];
    if (tracked.uid != node->uid()) tracked = {.uid = std::string{node->uid()}};

    const Step step = plan(key.name, tracked, ctx.clock()->now());
    if (!step.send) {
      if (tracked.record.blank()) nodes_.erase(key.name);
      co_return step.look_again ? Next::after(*step.look_again) : Next::idle();
    }
    std::string zone = zone_of(*node);
    if (zone.empty()) {
      // Without a zone it can never have been synced, so there is nothing to clear.
      if (step.send->empty()) co_return Next::idle();
      co_return Error{Errc::failed, "the Node has no gce:// providerID and no zone label"};
    }
    const auto sent =
        co_await cloud::sync_node(service_, key.name, std::move(zone), *step.send, ctx);
    tracked.record.called(sent ? step.send : std::nullopt, ctx.clock()->now());
    if (!sent) co_return sent.error().during("syncing the node's service accounts");
    ctx.log().debug("synced", {{"accounts", std::to_string(step.send->size())}});
    co_return Next::after(std::min(step.look_again.value_or(timing_.resend), timing_.resend));
  }

 private:
  struct Tracked {
    std::string uid;
    NodeRecord record;
  };

  /// A set may have emptied while no process ran, so each node that is already there is due a call.
  /// With no sign that the feature was ever used, the empty ones can wait for the first resend.
  void inherit_nodes(TimePoint now) {
    Duration wait = leftovers_likely_ ? timing_.min_interval : timing_.resend;
    if (timing_.delay_removal) wait = std::max(wait, timing_.removal_delay);
    const std::vector<Ref<Entry>> nodes = stores_.nodes.entries().value();
    for (const Ref<Entry>& node : nodes) {
      nodes_[node->key().name] = {std::string{node->uid()}, NodeRecord{now + wait}};
    }
  }

  [[nodiscard]] std::vector<Ref<Entry>> pods_with(const char* pointer, std::string value,
                                                  std::string ns = {}) const {
    const FieldMatch match{.pointer = pointer, .value = std::move(value)};
    return stores_.pods.entries({.ns = std::move(ns), .field = match}).value();
  }

  [[nodiscard]] Step plan(const std::string& node, Tracked& tracked, TimePoint now) const {
    std::vector<Claim> claims;
    for (const Ref<Entry>& pod : pods_with(node_pointer, node)) {
      claims.push_back(identity::claim_of(stores_.accounts, account_of(*pod)));
    }
    const auto permitted = [this](const Claim& claim) {
      const identity::Verdict* verdict = table_.find(claim);
      return verdict != nullptr && verdict->permitted &&
             identity::claim_of(stores_.accounts, claim.account) == claim;
    };
    return tracked.record.plan(table_.assess(claims), permitted, timing_, now);
  }

  Installed self_;
  Stores stores_;
  cloud::Webhook service_;
  Timing timing_;
  identity::VerdictTable table_;
  std::map<std::string, Tracked> nodes_;
  bool started_ = false;
  std::atomic<bool> leftovers_likely_ = false;  // Set on the watcher's strand.
};

}  // namespace

Installed install(Manager& manager, ControllerOptions options, cloud::Webhook service,
                  Timing timing, bool follows_published) {
  const Watch nodes{.pointers = {provider_pointer}};
  const Watch pods{.indexes = {node_pointer, account_pointer}};
  const Watch accounts = identity::account_watch();
  auto loop = manager.control<Node>(std::string{loop_name}, nodes);
  Installed installed{.controller = loop.handle(), .inbox = {loop.handle(), inbox_key()}};
  const auto syncer =
      std::make_shared<Syncer>(installed,
                               Stores{.nodes = manager.watch<Node>(nodes),
                                      .pods = manager.watch<Pod>(pods),
                                      .accounts = manager.watch<ServiceAccount>(accounts)},
                               std::move(service), timing);
  const auto on_published = [weak = std::weak_ptr{syncer}](const Change& change) {
    if (const auto alive = weak.lock(); alive && change.initial) alive->expect_leftovers();
  };
  if (follows_published) {
    manager.watch<ConfigMap>(verifier::published_watch()).observe({.changed = on_published});
    loop.reads<ConfigMap>(verifier::published_watch());
  }
  loop.options(std::move(options))
      .when(field_changed(provider_pointer) || labels_changed())
      .watches<Pod>([syncer](const Entry& pod) { return syncer->node_of_pod(pod); }, pods,
                    field_changed(node_pointer))
      .watches<ServiceAccount>(
          [syncer](const Entry& account) { return syncer->nodes_of_account(account.key()); },
          accounts, {.test = identity::changes_claim})
      .reconcile([syncer](Key key, Context ctx) {
        return key == inbox_key() ? syncer->read_verdicts()
                                  : syncer->sync(std::move(key), std::move(ctx));
      });
  return installed;
}

}  // namespace keelson::loops::syncer
