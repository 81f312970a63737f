#include "model/status/tracker.hpp"
#include "model/status/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::judging {
namespace {

/// How long a failure waits for first reads, so that the closing report is whole and explained.
constexpr std::chrono::seconds first_read_allowance{3};

Inheritance inheritance_for(const TrackerOptions& options) {
  if (!options.conditions.empty()) return Inheritance::none;
  if (options.rules.kstatus) return Inheritance::kstatus;
  return options.scheduling_grace ? Inheritance::all : Inheritance::crash_loops;
}

Scope source_of(const TargetState& row) { return {row.target.kind, "", row.target.selector}; }

}  // namespace

Tracker::Tracker(const std::vector<StatusTarget>& targets, TrackerOptions options)
    : options_(std::move(options)), given_(targets.size()), dependents_(inheritance_for(options_)) {
  for (const StatusTarget& target : targets) {
    Row& row = rows_.emplace_back(target);
    // Only at its own version does an object have the fields of its manifest.
    if (!options_.rules.match_manifest || !target.manifest) row.target.kind.version = "*";
    if (target.selector) row.key.name.clear();
    std::ignore = place(row, !target.cluster_scoped);  // `serve` reports a clash.
  }
}

std::set<Kind> Tracker::unserved_kinds() const {
  std::set<Kind> kinds;
  for (const Row& row : rows_) {
    if (!row.served) kinds.insert(row.target.kind);
  }
  return kinds;
}

Result<void> Tracker::serve(const Kind& kind, const Result<Ref<Resource>>& answer) {
  const bool absent = answer.is(Errc::unknown_kind);
  problems_.erase({.kind = kind});
  if (!answer && !absent) problems_.emplace(Scope{.kind = kind}, answer.error());
  std::erase_if(index_, [&](const auto& entry) { return entry.first.kind == kind; });
  for (std::size_t at = 0; at < given_; ++at) {
    Row& row = rows_[at];
    if (row.target.kind != kind) continue;
    auto placed = place(row, answer ? (*answer)->namespaced : !row.target.cluster_scoped);
    if (!placed) return placed;
    // Of two manifests for one object, the first has the row and the last is the one applied.
    const std::size_t first = index_[source_of(row)].try_emplace(row.key, at).first->second;
    if (row.target.manifest) rows_[first].target.manifest = row.target.manifest;
    row.served = answer.has_value();
    if (answer) {
      row.has_status_subresource = (*answer)->has_subresource("status");
      row.mark_unread(not_read_yet());
    } else if (absent) {
      const bool gone = options_.goal == WaitGoal::deleted;
      row.mark_unread({.status = gone ? ObjectStatus::not_found : ObjectStatus::unknown,
                       .reason = "UnknownKind",
                       .message = "The cluster does not serve the kind " + kind.text() +
                                  (kind.version == "*" ? "" : " at version " + kind.version)});
    } else {
      row.mark_unread(unknown(answer.error().text()));
    }
  }
  return {};
}

Result<void> Tracker::place(Row& row, bool namespaced) const {
  const std::string& written = row.target.key.ns;
  row.key.ns.clear();
  if (!namespaced || (row.target.selector && row.target.selector->all_namespaces)) return {};
  row.key.ns = written.empty() ? options_.default_ns : written;
  if (!options_.only_default_ns || row.key.ns == options_.default_ns) return {};
  const Error clash{
      Errc::bad_input,
      fmt::format(R"({} {} is in namespace "{}", but "{}" was asked for)", row.target.kind.text(),
                  row.key.name, written, options_.default_ns)};
  return row.target.origin.empty() ? clash : clash.during(row.target.origin);
}

Scope Tracker::widened(const Scope& scope) const {
  Scope everywhere = scope.in("");
  return cluster_wide_.contains(everywhere) ? everywhere : scope;
}

Scope Tracker::home_of(const Row& row) const {
  if (!row.target.selector) return widened(source_of(row).in(row.key.ns));
  return source_of(row).in(row.target.selector->all_namespaces ? "" : row.key.ns);
}

/// What is read for a target once it turns out to be stalled.
std::vector<Scope> Tracker::helping_scopes(const Row& row) const {
  if (options_.goal == WaitGoal::deleted) return {};
  const std::string ns = row.target.selector ? home_of(row).ns : row.key.ns;
  std::vector<Scope> scopes = explaining_scopes(row.target.kind, ns);
  // Events about a cluster-scoped object are kept in the default namespace.
  scopes.push_back(warnings_in(row.key.ns.empty() && !row.key.name.empty() ? "default" : ns));
  for (Scope& scope : scopes) scope = widened(scope);
  return scopes;
}

std::map<Scope, Interest> Tracker::possible_scopes() const {
  std::map<Scope, Interest> scopes;
  for (const Row& row : rows_) {
    Interest& home = scopes[home_of(row)];
    if (row.target.selector) {
      home.everything = home.selects = true;
    } else {
      home.targets.insert(row.key);
    }
    for (const Scope& scope : helping_scopes(row)) scopes[scope].everything = true;
    if (options_.rules.job_events && row.target.kind.text() == "Job.batch") {
      scopes[widened(job_events_in(row.key.ns))].everything = true;
    }
  }
  return scopes;
}

void Tracker::fit_watch_budget() {
  std::map<Scope, std::size_t> watches;
  std::size_t total = 0;
  for (const auto& [scope, interest] : possible_scopes()) {
    if (!interest.selects) ++watches[scope.in("")];
    ++total;
  }
  // Events give way first, and take no other kind with them.
  for (const Scope& events : {warnings_in(""), job_events_in("")}) {
    const auto count = watches.extract(events);
    if (count.empty()) continue;
    if (total > watch_budget && count.mapped() > 1) cluster_wide_.insert(events);
    total -= count.mapped();
  }
  while (total > watch_budget && !watches.empty()) {
    auto& [scope, count] =
        *std::ranges::max_element(watches, {}, [](const auto& entry) { return entry.second; });
    if (count == 1) return;
    cluster_wide_.insert(scope);
    total -= std::exchange(count, 1) - 1;
  }
}

bool Tracker::narrow(const Scope& scope) {
  if (cluster_wide_.erase(scope) == 0) return false;
  problems_.erase(scope);
  return !possible_scopes().contains(scope);  // A cluster-scoped kind has no narrower one.
}

std::map<Scope, Interest> Tracker::scopes() const {
  std::set<Scope> needed;
  for (const Row& row : rows_) {
    if (row.served) needed.insert(home_of(row));
    if (row.needs_job_events(options_)) needed.insert(widened(job_events_in(row.key.ns)));
    if (!row.is_unfinished()) continue;
    for (Scope& scope : helping_scopes(row)) needed.insert(std::move(scope));
  }
  auto scopes = possible_scopes();
  const std::set<Kind> unserved = unserved_kinds();
  std::erase_if(scopes, [&](const auto& entry) {
    return !needed.contains(entry.first) || unserved.contains(entry.first.kind);
  });
  return scopes;
}

Tracker::Row* Tracker::find(const Scope& scope, const Key& key) {
  const auto places = index_.find(scope.in(""));
  if (places == index_.end()) return nullptr;
  const auto found = places->second.find(key);
  return found == places->second.end() ? nullptr : &rows_[found->second];
}

template <class Visit>
void Tracker::for_each_row(const Scope& scope, Visit visit) {
  for_each_in(index_[scope.in("")], scope.ns,
              [&](const Key& /*key*/, std::size_t at) { visit(rows_[at]); });
}

void Tracker::observe(const Scope& scope, Object object) {
  dependents_.observe(scope, object);
  Row* row = find(scope, object.key());
  if (const Row* selector = row == nullptr ? find(scope, {.ns = scope.ns}) : nullptr) {
    index_[scope.in("")].emplace(object.key(), rows_.size());
    row = &rows_.emplace_back(selector->target);
    row->key = object.key();
    row->served = true;
    row->has_status_subresource = selector->has_status_subresource;
  }
  if (row != nullptr) row->observe(std::move(object), options_);
}

void Tracker::observe_error(const Scope& scope, const Key& key, const Error& error) {
  dependents_.forget(scope, key);
  if (Row* row = find(scope, key)) row->mark_unread(unknown(error.text()));
}

void Tracker::forget(const Scope& scope, const Key& key) {
  dependents_.forget(scope, key);
  if (Row* row = find(scope, key)) row->mark_gone(options_);
}

void Tracker::complete(const Scope& scope, const std::set<Key>& present) {
  answered_.insert(scope);
  dependents_.keep_only(scope, present);
  for_each_row(scope, [&](Row& row) {
    if (!present.contains(row.key)) row.mark_gone(options_);
  });
}

void Tracker::set_problem(const Scope& scope, std::optional<Error> error) {
  problems_.erase(scope);
  if (!error) return;
  answered_.insert(scope);
  // A scope that holds no target only costs detail, so it is no problem.
  for_each_row(scope, [&](Row& row) {
    problems_.try_emplace(scope, *error);
    if (!row.is_read()) row.mark_unread(unknown(error->text()));
  });
}

/// One row for a target with a name, and one for each match of a selector.
void Tracker::add_rows(Row& given, WallTime now, std::vector<ResourceStatus>& into) {
  const auto add = [&](Row& row) {
    row.judge(options_, dependents_, now);
    into.push_back({.kind = row.target.kind, .key = row.key, .verdict = row.verdict()});
  };
  const std::size_t before = into.size();
  if (given.target.selector) {
    for_each_row(home_of(given), [&](Row& match) {
      if (match.key.name.empty()) return;
      add(match);
      // One that has gone, as an old Pod does in a rollout, no longer matches.
      if (options_.goal == WaitGoal::current && match.verdict().status == ObjectStatus::not_found) {
        into.pop_back();
      }
    });
  }
  if (into.size() == before || !given.is_read()) add(given);
}

StatusReport Tracker::report(WallTime now) {
  StatusReport report;
  for (std::size_t at = 0; at < given_; ++at) {
    Row& row = rows_[at];
    const Row* first = find(source_of(row), row.key);
    if (first == nullptr || first == &row) add_rows(row, now, report.resources);
  }
  report.status = aggregate(report.resources, options_.goal);
  if (!problems_.empty()) report.problem = problems_.begin()->second;
  return report;
}

bool Tracker::has_lasting_failure(WallTime now) const {
  if (options_.goal == WaitGoal::deleted) return false;
  std::optional<Duration> longest;  // Time since a failure became final.
  for (const Row& row : rows_) longest = std::max(longest, row.overdue(options_, now));
  if (!longest) return false;
  if (*longest >= first_read_allowance) return true;
  const auto undiscovered = [](const Row& row) {
    return !row.served && row.verdict() == not_read_yet();
  };
  const auto unread = [&](const auto& entry) { return !answered_.contains(entry.first); };
  return std::ranges::none_of(rows_, undiscovered) && std::ranges::none_of(scopes(), unread);
}

}  // namespace keelson::judging
