#include "model/status/target_state.hpp"
#include "model/status/hooks.hpp"
#include "model/status/kstatus.hpp"
#include "model/status/manifest_match.hpp"
#include "model/status/refinements.hpp"
#include "model/status/wait_condition.hpp"

namespace keelson::judging {
namespace {

bool follows_default_rules(const TrackerOptions& options) {
  return options.goal == WaitGoal::current && !options.rules.kstatus && options.conditions.empty();
}

std::optional<std::int64_t> generation_of(const Object& object) {
  return integer_at(object.json, "/metadata/generation");
}

}  // namespace

TargetState::TargetState(StatusTarget wanted)
    : target(std::move(wanted)), key(target.key), verdict_(not_read_yet()) {}

void TargetState::observe(Object object, const TrackerOptions& options) {
  const bool replaced = !uid_.empty() && uid_ != object.uid();
  if (options.goal == WaitGoal::deleted && (settled_ || replaced)) return mark_gone(options);
  if (replaced || !object_ || generation_of(*object_) != generation_of(object)) {
    failed_since_.reset();
    settled_ = false;
  }
  // As for kubectl, a condition that was met stays met.
  if (options.goal == WaitGoal::current && !options.conditions.empty() && !settled_ &&
      !mismatch(object, options)) {
    verdict_ = judge_by_conditions(options.conditions, object.json);
    settled_ = verdict_.status == ObjectStatus::current;
  }
  uid_ = object.uid();
  object_ = std::move(object);
  read_ = true;
  stale_ = true;
}

void TargetState::mark_gone(const TrackerOptions& options) {
  if (read_ && !object_) return;
  if (follows_default_rules(options) && object_ && !mismatch(*object_, options)) {
    if (auto outcome = job_outcome(target.kind, object_->json)) {
      verdict_ = std::move(*outcome);
      settled_ = true;
    }
  }
  if (settled_) {
    add_remark(verdict_, "it has since been removed");
  } else {
    verdict_ = missing(options);
  }
  settled_ = settled_ || options.goal == WaitGoal::deleted;
  object_.reset();
  read_ = true;
}

void TargetState::mark_unread(StatusVerdict why) {
  if (settled_) return;
  object_.reset();
  read_ = false;
  verdict_ = std::move(why);
}

StatusVerdict TargetState::missing(const TrackerOptions& options) const {
  StatusVerdict verdict{.status = ObjectStatus::not_found,
                        .message = key.name.empty() ? "None matches" : "It does not exist"};
  if (options.goal == WaitGoal::deleted || key.name.empty()) return verdict;
  const HelmHook hook = target.manifest ? helm_hook_of(*target.manifest) : HelmHook::none;
  if (hook == HelmHook::test) {
    add_remark(verdict, "it is a Helm test, which --skip-tests leaves out");
  } else if (hook == HelmHook::other) {
    add_remark(verdict, "it is a Helm hook, which --no-hooks leaves out");
  }
  if (follows_default_rules(options) && target.kind.text() == "Job.batch") {
    add_remark(verdict,
               options.rules.job_events
                   ? "no Event tells how it ended"
                   : "if it has run already, its TTL may have removed it (see --job-events)");
  }
  return verdict;
}

bool TargetState::is_unfinished() const {
  return verdict_.status == ObjectStatus::in_progress || verdict_.status == ObjectStatus::failed;
}

bool TargetState::needs_job_events(const TrackerOptions& options) const {
  return options.rules.job_events && follows_default_rules(options) && read_ && !object_ &&
         !settled_ && !target.selector && target.kind.text() == "Job.batch" &&
         (!target.manifest || integer_at(*target.manifest, "/spec/ttlSecondsAfterFinished"));
}

std::optional<StatusVerdict> TargetState::mismatch(const Object& object,
                                                   const TrackerOptions& options) const {
  if (!options.rules.match_manifest || !target.manifest) return std::nullopt;
  auto difference = first_difference(*target.manifest, object.json);
  if (!difference) return std::nullopt;
  return in_progress("ManifestDiffers", std::move(*difference));
}

StatusVerdict TargetState::judge_object(const Object& object, const TrackerOptions& options,
                                        const Dependents& dependents, WallTime now) const {
  const Json& json = object.json;
  const bool deleting = !string_at(json, "/metadata/deletionTimestamp").empty();
  if (options.goal == WaitGoal::deleted && deleting) return terminating(json);
  if (options.goal == WaitGoal::current) {
    if (auto differs = mismatch(object, options)) return deleting ? terminating(json) : *differs;
  }
  StatusVerdict verdict =
      options.conditions.empty()
          ? judging::judge(target.kind, json, options.rules,
                           {.has_status_subresource = has_status_subresource,
                            .binds_on_first_use = dependents.binds_on_first_use(json)},
                           now)
          : judge_by_conditions(options.conditions, json);
  if (options.goal == WaitGoal::current) {
    dependents.explain(target.kind, object, now, verdict);
  } else {
    verdict.message = "Its deletion has not been requested";
    verdict.cause.clear();
    add_remark(verdict, describe_finalizers(json));
  }
  return verdict;
}

void TargetState::judge(const TrackerOptions& options, const Dependents& dependents, WallTime now) {
  // Unfinished verdicts also depend on the time and on other objects.
  if (object_ && !settled_ && (stale_ || is_unfinished())) {
    verdict_ = judge_object(*object_, options, dependents, now);
    stale_ = false;
  } else if (needs_job_events(options)) {
    verdict_ = dependents.outcome_of_removed({"Job", key, uid_}).value_or(missing(options));
  }
  if (verdict_.status != ObjectStatus::failed) {
    failed_since_.reset();
  } else if (!failed_since_ || failure_ != verdict_.reason) {
    failed_since_ = now;
    failure_ = verdict_.reason;
  }
}

std::optional<Duration> TargetState::overdue(const TrackerOptions& options, WallTime now) const {
  if (!failed_since_) return std::nullopt;
  Duration grace = may_pass(verdict_) ? options.failure_grace : Duration{};
  if (verdict_.reason == "PodUnschedulable") grace = options.scheduling_grace.value_or(grace);
  const Duration lasted = now - *failed_since_;
  return lasted >= grace ? std::optional{lasted - grace} : std::nullopt;
}

}  // namespace keelson::judging
