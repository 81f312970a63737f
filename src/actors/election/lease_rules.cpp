#include "actors/election/lease_rules.hpp"

#include <algorithm>

namespace keelson::detail {

Result<void> check_election(const ElectionOptions& options) {
  if (options.retry_period > Duration::zero() && options.lease_duration > options.renew_deadline &&
      options.renew_deadline > options.retry_period + options.retry_period / 5) {
    return {};
  }
  return Error{
      Errc::bad_input,
      "leader election needs lease duration > renew deadline > 1.2 x retry period > 0, not " +
          format_duration(options.lease_duration) + ", " + format_duration(options.renew_deadline) +
          " and " + format_duration(options.retry_period)};
}

void LeaseView::observe(const LeaseSpec& record, TimePoint now) {
  if (since_ && record == record_) return;
  record_ = record;
  since_ = now;
}

TimePoint LeaseView::free_from(const ElectionOptions& options) const {
  if (!since_ || record_.holder_identity.empty() || record_.holder_identity == options.identity)
    return TimePoint::min();
  if (!record_.lease_duration_seconds) return *since_ + options.lease_duration;
  return *since_ + std::chrono::seconds{*record_.lease_duration_seconds};
}

LeaseSpec claimed(const std::optional<LeaseSpec>& current, const ElectionOptions& options,
                  WallTime now) {
  const bool renewal = current && current->holder_identity == options.identity;
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(options.lease_duration).count();
  const std::int32_t transitions = current ? current->lease_transitions.value_or(0) : 0;
  return {
      .holder_identity = options.identity,
      .lease_duration_seconds =
          static_cast<std::int32_t>(std::min<std::int64_t>(seconds, INT32_MAX)),
      .acquire_time = renewal ? current->acquire_time : MicroTime{now},
      .renew_time = MicroTime{now},
      .lease_transitions = transitions + (current && !renewal && transitions < INT32_MAX ? 1 : 0)};
}

LeaseSpec released(const LeaseSpec& current, WallTime now) {
  return {.holder_identity = "",
          .lease_duration_seconds = 1,
          .acquire_time = MicroTime{now},
          .renew_time = MicroTime{now},
          .lease_transitions = current.lease_transitions};
}

}  // namespace keelson::detail
