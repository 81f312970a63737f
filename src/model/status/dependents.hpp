#pragma once
#include <keelson/status.hpp>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace keelson::judging {

/// "Reason: message", or whichever of the two there is.
[[nodiscard]] std::string describe_cause(std::string_view reason, std::string_view message);

/// What holds a Pod back, such as "ImagePullBackOff: ...". Empty if nothing is wrong.
[[nodiscard]] std::string pod_trouble(const Json& pod);

/// The kinds whose objects can explain why one of `kind` is not Current. Versions are "*".
[[nodiscard]] std::vector<Kind> explaining_kinds(const Kind& kind);

/// Keeps the little that is needed of Pods, ReplicaSets and StorageClasses to explain a stall.
class Dependents {
 public:
  /// Objects of other kinds are ignored.
  void observe(const Kind& kind, const Object& object);
  void forget(const Kind& kind, const Key& key);
  /// Forgets all but `present`, in one namespace or, if `ns` is empty, in all.
  void keep_only(const Kind& kind, std::string_view ns, const std::set<Key>& present);

  [[nodiscard]] bool binds_on_first_use(const Json& claim) const;

  /// Adds what is wrong with the newest troubled Pod of an unfinished workload. As in kstatus, a
  /// Failed Pod also fails its ReplicaSet or StatefulSet. Terminating Pods are passed over.
  void explain(const Kind& kind, const Json& workload, WallTime now, StatusVerdict& verdict) const;

 private:
  struct TroubledPod {
    std::string owner_uid;
    WallTime created;
    std::string trouble;
    bool merely_slow = false;  ///< Nothing is wrong yet, so any other Pod explains more.
    std::string failure;  ///< The reason for which it counts as Failed from `fails_at` on, if any.
    WallTime fails_at;
  };
  struct Revision {
    std::string owner_uid;
    std::string uid;
    std::int64_t number = 0;
    WallTime created;
    std::string refusal;  ///< Why it cannot make Pods, if it cannot.
  };

  void observe_pod(const Kind& kind, const Object& pod);
  [[nodiscard]] const Revision* newest_revision(std::string_view deployment_uid) const;

  std::map<Key, TroubledPod> pods_;
  std::map<Key, Revision> replica_sets_;
  std::map<Key, bool> class_waits_;
};

/// Whether this is a failure read off a Pod, which a restart or a new node may yet put right.
[[nodiscard]] bool may_pass(const StatusVerdict& verdict);

}  // namespace keelson::judging
