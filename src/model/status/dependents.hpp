#pragma once
#include <keelson/status.hpp>
#include "model/status/by_owner.hpp"
#include "model/status/event_index.hpp"
#include "model/status/scope.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace keelson::judging {

/// Where to find what may explain why an object in `ns` is not Current, Events aside.
[[nodiscard]] std::vector<Scope> explaining_scopes(const Kind& kind, const std::string& ns);
[[nodiscard]] Scope warnings_in(const std::string& ns);
[[nodiscard]] Scope job_events_in(const std::string& ns);

/// Which failures of a Pod are also its workload's.
enum class Inheritance : std::uint8_t {
  none,
  kstatus,      ///< Any Pod's, for a ReplicaSet or a StatefulSet.
  crash_loops,  ///< Only the present revision's; a crash loop also for a Deployment or DaemonSet.
  all,          ///< The same, and for those two an unschedulable Pod as well.
};

/// Keeps the little that is needed of other objects to explain a stall.
class Dependents {
 public:
  explicit Dependents(Inheritance inheritance) : inheritance_(inheritance) {}

  /// These ignore any scope but those above.
  void observe(const Scope& scope, const Object& object);
  void forget(const Scope& scope, const Key& key);
  void keep_only(const Scope& scope, const std::set<Key>& present);

  [[nodiscard]] bool binds_on_first_use(const Json& claim) const;
  [[nodiscard]] std::optional<StatusVerdict> outcome_of_removed(const Involved& job) const;

  /// Adds to an unfinished verdict what is wrong with the object's most troubled Pod, which may
  /// fail it, and the newest warning about either. Terminating Pods are passed over.
  void explain(const Kind& kind, const Object& object, WallTime now, StatusVerdict& verdict) const;

 private:
  struct TroubledPod {
    std::string uid;
    WallTime created;
    std::string revision_hash;
    std::string template_generation;
    std::string trouble;
    bool merely_slow = false;  ///< Nothing is wrong yet, so any other Pod explains more.
    std::string failure;  ///< The reason for which it counts as Failed from `fails_at` on, if any.
    WallTime fails_at;
  };
  /// A Deployment's ReplicaSet, or a DaemonSet's ControllerRevision.
  struct Revision {
    std::string name;
    std::string uid;
    std::string hash;
    std::int64_t number = 0;
    WallTime created;
    std::string refusal;  ///< Why it cannot make Pods, if it cannot.
  };

  void observe_pod(const Kind& kind, const Object& pod);
  [[nodiscard]] static const Revision* newest(const std::map<Key, Revision>& revisions);
  [[nodiscard]] std::string_view explain_revision(const Object& deployment,
                                                  StatusVerdict& verdict) const;
  [[nodiscard]] bool is_superseded(const TroubledPod& pod, std::string_view kind,
                                   const Object& workload) const;
  [[nodiscard]] bool inherits(std::string_view kind, std::string_view failure) const;

  Inheritance inheritance_;
  ByOwner<TroubledPod> pods_;
  ByOwner<Revision> replica_sets_;
  ByOwner<Revision> controller_revisions_;
  ByOwner<bool> class_waits_;  ///< Each is its own owner.
  EventIndex warnings_;
  EventIndex job_events_;
};

/// Whether this is a failure read off a Pod, which a restart or a new node may yet put right.
[[nodiscard]] bool may_pass(const StatusVerdict& verdict);

}  // namespace keelson::judging
