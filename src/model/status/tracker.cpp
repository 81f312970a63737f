#include "model/status/tracker.hpp"
#include "model/status/kstatus.hpp"
#include "model/status/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::judging {
namespace {

/// How long a failure waits for first reads, so that the closing report is whole and explained.
constexpr std::chrono::seconds first_read_allowance{3};

bool is_unfinished(const StatusVerdict& verdict) {
  return verdict.status == ObjectStatus::in_progress || verdict.status == ObjectStatus::failed;
}

}  // namespace

Tracker::Tracker(const std::vector<StatusTarget>& targets, TrackerOptions options)
    : options_(std::move(options)) {
  for (const StatusTarget& target : targets) {
    Row& row = rows_.emplace_back(Row{.target = target, .verdict = not_read_yet()});
    row.target.kind.version = "*";
    row.key = target.key;
    if (row.key.ns.empty()) row.key.ns = options_.default_ns;
    if (target.cluster_scoped) row.key.ns.clear();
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
  auto& places = index_[kind];
  places.clear();
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    Row& row = rows_[at];
    if (row.target.kind != kind) continue;
    auto placed = place(row, answer ? (*answer)->namespaced : !row.target.cluster_scoped);
    if (!placed) return placed;
    places.try_emplace(row.key, at);
    row.served = answer.has_value();
    if (answer) {
      row.has_status_subresource = (*answer)->has_subresource("status");
      row.verdict = not_read_yet();
    } else if (absent) {
      const bool gone = options_.goal == WaitGoal::deleted;
      row.verdict = {.status = gone ? ObjectStatus::not_found : ObjectStatus::unknown,
                     .reason = "UnknownKind",
                     .message = "The cluster does not serve the kind " + kind.text()};
    } else {
      row.verdict = unknown(answer.error().text());
    }
  }
  return {};
}

Result<void> Tracker::place(Row& row, bool namespaced) const {
  const std::string& written = row.target.key.ns;
  row.key.ns.clear();
  if (!namespaced) return {};
  row.key.ns = written.empty() ? options_.default_ns : written;
  if (!options_.only_default_ns || row.key.ns == options_.default_ns) return {};
  const Error clash{
      Errc::bad_input,
      fmt::format(R"({} {} is in namespace "{}", but "{}" was asked for)", row.target.kind.text(),
                  row.key.name, written, options_.default_ns)};
  return row.target.origin.empty() ? clash : clash.during(row.target.origin);
}

Scope Tracker::scope_of(const Kind& kind, const std::string& ns) const {
  return {.kind = kind, .ns = cluster_wide_.contains(kind) ? "" : ns};
}

std::vector<Scope> Tracker::explaining_scopes(const Row& row) const {
  std::vector<Scope> scopes;
  if (options_.goal == WaitGoal::deleted) return scopes;
  for (const Kind& kind : explaining_kinds(row.target.kind)) {
    scopes.push_back(scope_of(kind, kind.name == "StorageClass" ? "" : row.key.ns));
  }
  return scopes;
}

std::map<Scope, Interest> Tracker::possible_scopes() const {
  std::map<Scope, Interest> scopes;
  for (const Row& row : rows_) {
    scopes[scope_of(row.target.kind, row.key.ns)].targets.insert(row.key);
    for (const Scope& scope : explaining_scopes(row)) scopes[scope].everything = true;
  }
  return scopes;
}

void Tracker::fit_watch_budget() {
  const auto scopes = possible_scopes();
  std::map<Kind, std::size_t> watches;
  for (const auto& [scope, interest] : scopes) ++watches[scope.kind];
  for (std::size_t total = scopes.size(); total > watch_budget;) {
    auto& [kind, count] =
        *std::ranges::max_element(watches, {}, [](const auto& entry) { return entry.second; });
    if (count == 1) return;
    cluster_wide_.insert(kind);
    total -= std::exchange(count, 1) - 1;
  }
}

std::map<Scope, Interest> Tracker::scopes() const {
  std::set<Scope> needed;
  for (const Row& row : rows_) {
    if (row.served) needed.insert(scope_of(row.target.kind, row.key.ns));
    if (!is_unfinished(row.verdict)) continue;
    for (Scope& scope : explaining_scopes(row)) needed.insert(std::move(scope));
  }
  auto scopes = possible_scopes();
  const std::set<Kind> unserved = unserved_kinds();
  std::erase_if(scopes, [&](const auto& entry) {
    return !needed.contains(entry.first) || unserved.contains(entry.first.kind);
  });
  return scopes;
}

Tracker::Row* Tracker::find(const Kind& kind, const Key& key) {
  const auto& places = index_[kind];
  const auto found = places.find(key);
  return found == places.end() ? nullptr : &rows_[found->second];
}

void Tracker::observe(const Kind& kind, Object object) {
  dependents_.observe(kind, object);
  Row* row = find(kind, object.key());
  if (row == nullptr) return;
  if (row->object && row->object->uid() != object.uid()) row->failed_since.reset();
  row->object = std::move(object);
  row->read = true;
  row->stale = true;
}

void Tracker::observe_error(const Kind& kind, const Key& key, const Error& error) {
  dependents_.forget(kind, key);
  if (Row* row = find(kind, key)) {
    row->object.reset();
    row->read = false;
    row->verdict = unknown(error.text());
  }
}

void Tracker::forget(const Kind& kind, const Key& key) {
  dependents_.forget(kind, key);
  if (Row* row = find(kind, key)) mark_gone(*row);
}

void Tracker::complete(const Scope& scope, const std::set<Key>& present) {
  answered_.insert(scope);
  dependents_.keep_only(scope.kind, scope.ns, present);
  for (const auto& [key, at] : index_[scope.kind]) {
    if ((scope.ns.empty() || key.ns == scope.ns) && !present.contains(key)) mark_gone(rows_[at]);
  }
}

void Tracker::set_problem(const Scope& scope, std::optional<Error> error) {
  problems_.erase(scope);
  if (!error) return;
  answered_.insert(scope);
  for (const auto& [key, at] : index_[scope.kind]) {
    if (!scope.ns.empty() && key.ns != scope.ns) continue;
    // A scope that holds no target only costs detail, so it is no problem.
    problems_.try_emplace(scope, *error);
    if (!rows_[at].read) rows_[at].verdict = unknown(error->text());
  }
}

void Tracker::mark_gone(Row& row) const {
  if (row.read && !row.object) return;
  const bool remembers = options_.goal == WaitGoal::current && !options_.rules.kstatus;
  const auto outcome =
      remembers && row.object ? job_outcome(row.target.kind, row.object->json) : std::nullopt;
  row.verdict = outcome.value_or(
      StatusVerdict{.status = ObjectStatus::not_found, .message = "It does not exist"});
  if (outcome) {
    add_remark(row.verdict, "it has since been removed");
  } else if (remembers && row.target.kind.text() == "Job.batch") {
    add_remark(row.verdict, "if it has run already, its TTL may have removed it");
  }
  row.object.reset();
  row.read = true;
}

void Tracker::rejudge(Row& row, WallTime now) const {
  // Unfinished verdicts also depend on the time and on other objects.
  if (!row.object || (!row.stale && !is_unfinished(row.verdict))) return;
  row.stale = false;
  const Json& json = row.object->json;
  const bool deleting = !string_at(json, "/metadata/deletionTimestamp").empty();
  if (options_.goal == WaitGoal::deleted && deleting) {
    row.verdict = terminating(json);
    return;
  }
  row.verdict = judge(row.target.kind, json, options_.rules,
                      {.has_status_subresource = row.has_status_subresource,
                       .binds_on_first_use = dependents_.binds_on_first_use(json)},
                      now);
  if (options_.goal == WaitGoal::current) {
    dependents_.explain(row.target.kind, json, now, row.verdict);
  } else {
    row.verdict.message = "Its deletion has not been requested";
    add_remark(row.verdict, describe_finalizers(json));
  }
}

StatusReport Tracker::report(WallTime now) {
  StatusReport report;
  for (Row& row : rows_) {
    const Row* first = find(row.target.kind, row.key);
    if (first != nullptr && first != &row) continue;
    rejudge(row, now);
    if (row.verdict.status != ObjectStatus::failed) {
      row.failed_since.reset();
    } else if (!row.failed_since) {
      row.failed_since = now;
    }
    report.resources.push_back({.kind = row.target.kind, .key = row.key, .verdict = row.verdict});
  }
  report.status = aggregate(report.resources, options_.goal);
  if (!problems_.empty()) report.problem = problems_.begin()->second;
  return report;
}

bool Tracker::has_lasting_failure(WallTime now) const {
  if (options_.goal == WaitGoal::deleted) return false;
  std::optional<Duration> longest;  // Time since a failure became final.
  for (const Row& row : rows_) {
    if (!row.failed_since) continue;
    const Duration grace = may_pass(row.verdict) ? options_.failure_grace : Duration{};
    const Duration lasted = now - *row.failed_since;
    if (lasted >= grace) longest = std::max(longest.value_or(Duration{}), lasted - grace);
  }
  if (!longest) return false;
  if (*longest >= first_read_allowance) return true;
  const auto undiscovered = [](const Row& row) {
    return !row.served && row.verdict == not_read_yet();
  };
  const auto unread = [&](const auto& entry) { return !answered_.contains(entry.first); };
  return std::ranges::none_of(rows_, undiscovered) && std::ranges::none_of(scopes(), unread);
}

}  // namespace keelson::judging
