#include <keelson/kinds/core.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>

#include <array>
#include <set>
#include "loops/node_syncer/syncer.hpp"
#include "loops/service_account_verifier/verifier.hpp"
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

/// Caches and verdicts lag, so a pair that has ever lapsed may rightly be withdrawn late, even once
/// it is valid again. The rules against withdrawal speak of those that never have: steady ones.
class IdentityWorkload final : public Workload {
 public:
  explicit IdentityWorkload(World& world)
      : Workload(world),
        timing_{.delay_removal = world.users.percent(30),
                .removal_delay = world.paced(15s),
                .min_interval = world.paced(1s),
                .resend = world.paced(30s)} {
    world.fakes["/authorize"] = [this](std::string_view, const Json& body) {
      return authorize(body);
    };
    world.fakes["/sync"] = [this](std::string_view, const Json& body) { return sync(body); };
    for (const char* node : nodes) add_node(node);
    for (const char* account : accounts) {
      if (world.users.percent(70)) claim(account);
      if (world.users.percent(70)) move_pod(account);
    }
  }

  void install(const Host& host) override {
    ControllerOptions options = host.options;
    options.sharded = false;  // They hold the state of the whole cluster.
    const auto syncer =
        loops::syncer::install(host.manager, options, host.webhook("/sync"), timing_);
    loops::verifier::install(host.manager, options,
                             {.authorizer = host.webhook("/authorize"),
                              .recheck = world_.paced(30s),
                              .listeners = {syncer.inbox}});
  }

  void act() override {
    const std::string account = world_.users.pick(accounts);
    switch (world_.users.below(12)) {
      case 0:
      case 1:
      case 2: return claim(account);
      case 3: return drop_claim(account);
      case 4:
      case 5: return toggle_binding(account);
      case 6: return damage_config_map();
      case 7: return replace_node(world_.users.pick(nodes));
      default: return move_pod(account);
    }
  }

  void audit(const Write& write) override {
    if (!write.to("/kube-system/configmaps")) return;
    const std::set<Pair> published = read_published();
    for (const Pair& pair : published) {
      world_.require(pairs_[pair].verified, "no pair is published unverified", key_of(pair));
      if (!pairs_[pair].published_since) pairs_[pair].published_since = world_.now();
    }
    for (auto& [pair, state] : pairs_) {
      if (!state.published_since || published.contains(pair)) continue;
      world_.require(!state.steady(), "no valid pair is unpublished", key_of(pair));
      state.published_since.reset();
    }
  }

  void check_converged() override {
    std::set<Pair> valid;
    for (const auto& [account, email] : claims_) {
      if (pairs_[{account, email}].bound) valid.insert({account, email});
    }
    world_.require(read_published() == valid, "just the valid pairs end published", config_map());
    for (const char* node : nodes) {
      Emails wanted;
      for (const auto& [name, pod] : pods_) {
        const auto claimed = claims_.find(pod.account);
        if (pod.node == node && claimed != claims_.end() && valid.contains(*claimed)) {
          wanted.insert(claimed->second);
        }
      }
      // A deleted Node is forgotten, so nothing need be said of a successor that uses nothing.
      if (wanted.empty() && replaced_nodes_.contains(node)) continue;
      world_.require(synced_[node].emails == wanted, "each node ends with just its Pods' accounts",
                     {"", node});
    }
  }

 private:
  using Pair = std::pair<std::string, std::string>;  ///< A ServiceAccount's name, and an email.
  using Emails = std::set<std::string>;
  struct PairState {
    bool bound = false;  ///< In IAM.
    bool lapsed = false;
    bool verified = false;  ///< The authorizer has at some time said yes.
    std::optional<TimePoint> published_since;
    [[nodiscard]] bool steady() const { return bound && !lapsed; }
  };
  struct PodState {
    std::string account;
    std::string node;
    bool first = false;  ///< No Pod of its account was on its node before it.
  };
  struct Synced {
    Emails emails;
    TimePoint when;
  };

  static constexpr std::array accounts{"web", "db", "job"};
  static constexpr std::array nodes{"node-a", "node-b"};
  static constexpr const char* shared_email = "shared@p";
  static constexpr const char* pairs_pointer = "/binaryData/permitted-ksa-to-gsa-pairs";
  static Key config_map() { return {"kube-system", "verified-ksa-to-gsa"}; }
  static Key key_of(const Pair& pair) { return {pair.first, pair.second}; }

  void claim(const std::string& account) {
    std::string email = fmt::format("{}-{}@p", account, world_.users.below(5));
    if (world_.users.percent(15)) email = shared_email;
    end_claim(account);
    claims_[account] = email;
    if (world_.users.percent(75) && !pairs_[{account, email}].bound) toggle_binding(account);
    const Key key{"team", account};
    const Field annotation{annotation_at("iam.gke.io/gcp-service-account"), Json(email)};
    if (!world_.find(kind_of<ServiceAccount>(), key)) {
      return world_.create(kind_of<ServiceAccount>(), key, {annotation});
    }
    world_.change(kind_of<ServiceAccount>(), key, {annotation});
  }

  void drop_claim(const std::string& account) {
    end_claim(account);
    const Key key{"team", account};
    if (world_.users.percent(50)) return world_.remove(kind_of<ServiceAccount>(), key);
    world_.change(kind_of<ServiceAccount>(), key, {{"/metadata/annotations", nullptr}});
  }

  void end_claim(const std::string& account) {
    if (const auto ended = claims_.extract(account))
      pairs_[{account, ended.mapped()}].lapsed = true;
  }

  void toggle_binding(const std::string& account) {
    const auto claimed = claims_.find(account);
    if (claimed == claims_.end()) return;
    PairState& state = pairs_[*claimed];
    state.lapsed = state.lapsed || state.bound;
    state.bound = !state.bound;
    world_.note("user", fmt::format("{} {} to {} in IAM", state.bound ? "grants" : "denies",
                                    claimed->second, account));
  }

  /// Creates, binds or deletes one of the account's Pods.
  void move_pod(const std::string& account) {
    const Key key{"team", fmt::format("{}-{}", account, world_.users.below(2))};
    const auto [at, is_new] = pods_.try_emplace(key.name, PodState{.account = account});
    PodState& pod = at->second;
    if (is_new) {
      world_.create(kind_of<Pod>(), key, {{"/spec/serviceAccountName", Json(account)}});
      if (world_.users.percent(30)) return;
    } else if (!pod.node.empty()) {
      pods_.erase(at);
      return world_.remove(kind_of<Pod>(), key);
    }
    pod.node = world_.users.pick(nodes);
    pod.first = placements_.emplace(account, pod.node).second;
    world_.change(kind_of<Pod>(), key, {{"/spec/nodeName", Json(pod.node)}});
  }

  void add_node(const std::string& node) {
    world_.create(kind_of<Node>(), {"", node}, {{label_at("topology.kubernetes.io/zone"), "z"}});
  }

  void replace_node(const std::string& node) {
    if (world_.users.percent(70)) return;
    world_.remove(kind_of<Node>(), {"", node});
    add_node(node);
    replaced_nodes_.insert(node);
  }

  void damage_config_map() {
    for (auto& [pair, state] : pairs_) state.published_since.reset();
    if (world_.users.percent(50)) return world_.remove(kind_of<ConfigMap>(), config_map());
    world_.change(kind_of<ConfigMap>(), config_map(),
                  {{pairs_pointer, Json(encode_base64(R"({"team/web":"forged@p"})"))}});
  }

  [[nodiscard]] std::set<Pair> read_published() const {
    std::set<Pair> published;
    const auto found = world_.find(kind_of<ConfigMap>(), config_map());
    if (!found) return published;
    const Json pairs =
        parse_json(decode_base64(string_at(found->json, pairs_pointer)).value()).value();
    for (const auto& pair : pairs.as_object()) {
      const std::string name{pair.key()};
      published.emplace(name.substr(name.find('/') + 1), string_at(pair.value(), ""));
    }
    return published;
  }

  Answer authorize(const Json& question) {
    const Json& asked = question.at("requestedMappings");
    PairState& state =
        pairs_[Pair{string_at(asked, "/0/ksaName"), string_at(asked, "/0/gsaEmail")}];
    state.verified = state.verified || state.bound;
    JsonObject answer;
    answer[state.bound ? "permittedMappings" : "deniedMappings"] = asked;
    return {.body = std::move(answer)};
  }

  Answer sync(const Json& body) {
    const std::string node{string_at(body, "/nodeName")};
    Emails emails;
    for (const Json& email : body.at("gsaEmails").as_array()) emails.emplace(string_at(email, ""));
    world_.note("cloud", fmt::format("{} uses {}", node, to_text(body.at("gsaEmails"))));
    Synced& held = synced_[node];
    for (const std::string& email : held.emails) {
      world_.require(emails.contains(email) || !is_surely_in_use(node, email),
                     "no node loses an account that its Pods use", {node, email});
    }
    for (const std::string& email : emails) {
      const auto grants_it = [&](const auto& one) {
        return one.first.second == email && one.second.verified;
      };
      world_.require(std::ranges::any_of(pairs_, grants_it), "no node gets an unverified account",
                     {node, email});
    }
    const bool reminder =
        !emails.empty() && emails == held.emails && world_.now() - held.when >= timing_.resend;
    held = {std::move(emails), world_.now()};
    return {.body = JsonObject{}, .wrote = !reminder};
  }

  /// Whether any process must know of this use, however its caches lag, once the node has been
  /// given the account. A process inherits only what was published when its predecessor ended.
  [[nodiscard]] bool is_surely_in_use(const std::string& node, const std::string& email) const {
    return email != shared_email && std::ranges::any_of(pods_, [&](const auto& one) {
             const PodState& pod = one.second;
             const auto found = pairs_.find({pod.account, email});
             if (pod.node != node || !pod.first || found == pairs_.end()) return false;
             const PairState& state = found->second;
             return state.steady() && state.published_since &&
                    *state.published_since <= world_.last_exit.value_or(TimePoint::max());
           });
  }

  loops::syncer::Timing timing_;
  std::map<std::string, std::string> claims_;
  std::map<Pair, PairState> pairs_;
  std::map<std::string, PodState> pods_;
  std::set<std::pair<std::string, std::string>>
      placements_;  // Each account and node there has been.
  std::set<std::string> replaced_nodes_;
  std::map<std::string, Synced> synced_;
};

}  // namespace

std::unique_ptr<Workload> identity_workload(World& world) {
  return std::make_unique<IdentityWorkload>(world);
}

}  // namespace keelson::simulation
