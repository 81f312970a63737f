#pragma once
#include <keelson/manifest.hpp>
#include <keelson/status.hpp>
#include "model/status/dependents.hpp"

#include <optional>
#include <string>
#include <vector>

namespace keelson::judging {

struct TrackerOptions {
  StatusRules rules;
  WaitGoal goal = WaitGoal::current;
  std::vector<WaitCondition> conditions;
  std::string default_ns = "default";
  bool only_default_ns = false;  ///< A target that names another namespace is an error.
  Duration failure_grace{};
  std::optional<Duration> scheduling_grace;
};

/// What is known of one target, and the verdict on it. What was true of another object of the same
/// name, or of an earlier generation, is dropped.
class TargetState {
 public:
  explicit TargetState(StatusTarget wanted);

  StatusTarget target;
  Key key;  ///< With the namespace that its kind calls for.
  bool served = false;
  bool has_status_subresource = false;

  void observe(Object object, const TrackerOptions& options);
  void mark_gone(const TrackerOptions& options);
  /// It cannot be read, and whatever was read before is void.
  void mark_unread(StatusVerdict why);
  /// Brings the verdict up to date.
  void judge(const TrackerOptions& options, const Dependents& dependents, WallTime now);

  [[nodiscard]] const StatusVerdict& verdict() const { return verdict_; }
  [[nodiscard]] bool is_read() const { return read_; }
  [[nodiscard]] bool is_unfinished() const;
  /// Whether it is a Job that is gone, and only its Events can tell how it ended.
  [[nodiscard]] bool needs_job_events(const TrackerOptions& options) const;
  /// For how long, as last judged, it has been Failed beyond its grace.
  [[nodiscard]] std::optional<Duration> overdue(const TrackerOptions& options, WallTime now) const;

 private:
  [[nodiscard]] std::optional<StatusVerdict> mismatch(const Object& object,
                                                      const TrackerOptions& options) const;
  [[nodiscard]] StatusVerdict judge_object(const Object& object, const TrackerOptions& options,
                                           const Dependents& dependents, WallTime now) const;
  [[nodiscard]] StatusVerdict missing(const TrackerOptions& options) const;

  std::optional<Object> object_;
  std::string uid_;  ///< Of the object last seen.
  StatusVerdict verdict_;
  bool read_ = false;
  bool stale_ = false;    ///< `object_` has changed since it was judged.
  bool settled_ = false;  ///< The verdict stands for this object, whatever becomes of it.
  std::string failure_;   ///< The reason for which it has been Failed since `failed_since_`.
  std::optional<WallTime> failed_since_;
};

}  // namespace keelson::judging
