#pragma once
#include <keelson/discovery.hpp>
#include <keelson/manifest.hpp>
#include <keelson/status.hpp>
#include "model/status/target_state.hpp"

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace keelson::judging {

/// Beyond this many watches, kinds are watched across the cluster rather than in each namespace.
inline constexpr std::size_t watch_budget = 32;

/// Everything that `status` and `wait` decide. It says what to read, is told what was read, and
/// keeps a verdict for each target. It does no I/O and has no clock.
class Tracker {
 public:
  Tracker(const std::vector<StatusTarget>& targets, TrackerOptions options);

  /// The kinds that `serve` has not been told of yet.
  [[nodiscard]] std::set<Kind> unserved_kinds() const;
  /// Takes discovery's answer. Errors: `bad_input` for a target in the wrong namespace.
  [[nodiscard]] Result<void> serve(const Kind& kind, const Result<Ref<Resource>>& answer);
  /// Widens the scopes of the most scattered kinds until the watches fit the budget.
  void fit_watch_budget();
  /// Undoes that for a scope that was refused, if it can, so that `scopes` has narrower ones.
  [[nodiscard]] bool narrow(const Scope& scope);
  /// What should be read now. It grows as kinds are served and as targets turn out to be stalled.
  [[nodiscard]] std::map<Scope, Interest> scopes() const;

  void observe(const Scope& scope, Object object);
  /// The object exists, or may, but cannot be read.
  void observe_error(const Scope& scope, const Key& key, const Error& error);
  void forget(const Scope& scope, const Key& key);
  /// The scope has been read: whatever is not `present` does not exist.
  void complete(const Scope& scope, const std::set<Key>& present);
  /// The scope cannot be read for now or, with no error, can be again. Verdicts are kept.
  void set_problem(const Scope& scope, std::optional<Error> error);

  /// Brings the verdicts up to date.
  [[nodiscard]] StatusReport report(WallTime now);
  /// Whether, as of the last report, a failure has lasted long enough to end a wait.
  [[nodiscard]] bool has_lasting_failure(WallTime now) const;

 private:
  using Row = TargetState;

  [[nodiscard]] Result<void> place(Row& row, bool namespaced) const;
  [[nodiscard]] Row* find(const Scope& scope, const Key& key);
  template <class Visit>
  void for_each_row(const Scope& scope, Visit visit);
  [[nodiscard]] Scope widened(const Scope& scope) const;
  [[nodiscard]] Scope home_of(const Row& row) const;
  [[nodiscard]] std::vector<Scope> helping_scopes(const Row& row) const;
  [[nodiscard]] std::map<Scope, Interest> possible_scopes() const;
  void add_rows(Row& given, WallTime now, std::vector<ResourceStatus>& into);

  TrackerOptions options_;
  std::deque<Row> rows_;  ///< Those that were given, and then those that selectors found.
  std::size_t given_ = 0;
  /// Each object's row, by scope in no namespace. A selector's own row is there with no name.
  std::map<Scope, std::map<Key, std::size_t>> index_;
  std::set<Scope> cluster_wide_;
  std::map<Scope, Error> problems_;
  std::set<Scope> answered_;
  Dependents dependents_;
};

}  // namespace keelson::judging
