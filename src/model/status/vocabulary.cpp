#include "model/status/vocabulary.hpp"

#include <keelson/text.hpp>

#include <algorithm>

namespace keelson::judging {
namespace {

/// What an object is to become. False, a condition that ends in one of these is unfinished work.
constexpr std::string_view goals =
    "accepted admitted applied approved available bound compliant complete completed configured "
    "connected created deployed established healthy initialised initialized installed issued "
    "online operational programmed provisioned published reachable ready reconciled registered "
    "resolved satisfied succeeded success successful synced synchronised synchronized valid "
    "validated verified";
/// Good as a state, though a condition of such a type is often False in a healthy object.
constexpr std::string_view good_states =
    "active done enabled finished found green ok passed running serving stable started sync true "
    "up";
constexpr std::string_view troubles =
    "abort aborted backoff blocked broken conflict conflicted corrupt corrupted crash crashed "
    "crashloop degraded denied disconnected err error errored errors exceeded exception expired "
    "fail failed failing failure failures fatal faulted forbidden incompatible incomplete "
    "inconclusive insufficient invalid lost misconfigured missing noncompliant notready offline "
    "outofsync refused rejected stalled stuck timedout timeout unable unauthorized unavailable "
    "unbound unhealthy unreachable unready unrecoverable unresolved unschedulable unsuccessful";
/// Bad as a state, though not as the type of a condition.
constexpr std::string_view bad_states =
    "canceled cancelled critical dead down false killed orange partial partially red unknown warn "
    "warning yellow";
constexpr std::string_view busy_types =
    "creating deleting deploying initialising initializing installing issuing migrating pending "
    "processing progress progressing provisioning reconciling restarting restoring starting "
    "updating upgrading waiting";
constexpr std::string_view busy_states =
    "init initial inprogress new progress queued requested submitted uninitialized wait";
/// Any other word in -ing is taken for work under way.
constexpr std::string_view steady_states =
    "enforcing existing following leading listening logging monitoring nothing operating passing "
    "replicating running serving streaming string watching working";
constexpr std::string_view negations = "no non not out without";

using Words = std::vector<std::string>;

bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }

}  // namespace

std::vector<std::string> words_of(std::string_view name) {
  Words words;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (!is_upper(name[at]) && !is_lower(name[at])) continue;
    const char before = at == 0 ? ' ' : name[at - 1];
    const bool lower_follows = at + 1 < name.size() && is_lower(name[at + 1]);
    const bool continues = is_upper(name[at]) ? is_upper(before) && !lower_follows
                                              : is_upper(before) || is_lower(before);
    if (!continues) words.emplace_back();
    words.back() += lower_case(name.substr(at, 1));
  }
  return words;
}

bool is_among(std::string_view word, std::string_view list) {
  for (std::size_t at = list.find(word); at != std::string_view::npos && !word.empty();
       at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

bool has_any(const Words& words, std::string_view list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, list); });
}

Tone tone_of_condition(std::string_view type) {
  const Words words = words_of(type.substr(type.rfind('/') + 1));
  if (words.empty()) return Tone::neutral;
  const bool negated = has_any(words, negations);
  if (has_any(words, troubles)) return negated ? Tone::neutral : Tone::bad;
  const bool up_to_date = words.back() == "date" && has_any(words, "up");
  if (is_among(words.back(), goals) || words.front() == "resolved" || up_to_date) {
    if (negated || has_any(words, "partially")) return Tone::bad;
    // These tell of something optional or occasional, such as UpgradeAvailable.
    const bool aside = has_any(words, "backup new restore rollback update updates upgrade");
    return aside ? Tone::neutral : Tone::good;
  }
  return !negated && is_among(words.back(), busy_types) ? Tone::busy : Tone::neutral;
}

Tone tone_of_state(std::string_view state) {
  const Words words = words_of(state);
  constexpr std::size_t longest_state = 10;  // More is prose, in which any word may turn up.
  if (words.size() > longest_state) return Tone::neutral;
  const bool negated = has_any(words, negations);
  const bool good = has_any(words, goals) || has_any(words, good_states);
  if (has_any(words, troubles) || has_any(words, bad_states)) {
    return negated && !good ? Tone::neutral : Tone::bad;
  }
  if (good && negated) return Tone::bad;
  const auto is_under_way = [](const std::string& word) {
    return is_among(word, busy_states) || (word.ends_with("ing") && !is_among(word, steady_states));
  };
  // ProvisioningSucceeded is over, but WaitingForReady is not.
  if (has_any(words, "awaiting pending waiting")) return Tone::busy;
  if (has_any(words, goals) || has_any(words, "done finished")) return Tone::good;
  if (std::ranges::any_of(words, is_under_way)) return Tone::busy;
  return good ? Tone::good : Tone::neutral;
}

bool is_decisive_condition(std::string_view type) {
  return is_among(lower_case(type),
                  "accepted available healthy programmed ready reconciled synced");
}

}  // namespace keelson::judging
