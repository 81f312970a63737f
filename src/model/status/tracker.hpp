#pragma once
#include <keelson/discovery.hpp>
#include <keelson/manifest.hpp>
#include <keelson/status.hpp>
#include "model/status/dependents.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace keelson::judging {

/// Beyond this many watches, kinds are watched across the cluster rather than in each namespace.
inline constexpr std::size_t watch_budget = 32;

/// What one watch or list covers.
struct Scope {
  Kind kind;       ///< Its version is "*".
  std::string ns;  ///< Empty: the whole cluster.
  auto operator<=>(const Scope&) const = default;
};

/// What is wanted from a scope.
struct Interest {
  std::set<Key> targets;
  bool everything = false;  ///< Any of its objects may explain why a target is stalled.
};

struct TrackerOptions {
  StatusRules rules;
  WaitGoal goal = WaitGoal::current;
  std::string default_ns = "default";
  bool only_default_ns = false;  ///< A target that names another namespace is an error.
  Duration failure_grace{};
};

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
  /// What should be read now. It grows as kinds are served and as targets turn out to be stalled.
  [[nodiscard]] std::map<Scope, Interest> scopes() const;

  void observe(const Kind& kind, Object object);
  /// The object exists, or may, but cannot be read.
  void observe_error(const Kind& kind, const Key& key, const Error& error);
  void forget(const Kind& kind, const Key& key);
  /// The scope has been read: whatever is not `present` does not exist.
  void complete(const Scope& scope, const std::set<Key>& present);
  /// The scope cannot be read for now or, with no error, can be again. Verdicts are kept.
  void set_problem(const Scope& scope, std::optional<Error> error);

  /// Brings the verdicts up to date.
  [[nodiscard]] StatusReport report(WallTime now);
  /// Whether, as of the last report, a failure has lasted long enough to end a wait.
  [[nodiscard]] bool has_lasting_failure(WallTime now) const;

 private:
  struct Row {
    StatusTarget target;
    Key key;  ///< With the namespace that its kind calls for.
    bool served = false;
    bool has_status_subresource = false;
    bool read = false;
    std::optional<Object> object;
    StatusVerdict verdict;
    bool stale = false;  ///< `object` has changed since it was judged.
    std::optional<WallTime> failed_since;
  };

  [[nodiscard]] Result<void> place(Row& row, bool namespaced) const;
  [[nodiscard]] Row* find(const Kind& kind, const Key& key);
  [[nodiscard]] Scope scope_of(const Kind& kind, const std::string& ns) const;
  [[nodiscard]] std::map<Scope, Interest> possible_scopes() const;
  [[nodiscard]] std::vector<Scope> explaining_scopes(const Row& row) const;
  void mark_gone(Row& row) const;
  void rejudge(Row& row, WallTime now) const;

  TrackerOptions options_;
  std::vector<Row> rows_;
  std::map<Kind, std::map<Key, std::size_t>> index_;  ///< Where each object's row is.
  std::set<Kind> cluster_wide_;
  std::map<Scope, Error> problems_;
  std::set<Scope> answered_;
  Dependents dependents_;
};

}  // namespace keelson::judging
