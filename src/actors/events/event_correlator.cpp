#include "actors/events/event_correlator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include "actors/events/event_object.hpp"

namespace keelson::detail {

bool EventCorrelator::record(const std::string& reporter, const EventReport& report, TimePoint now,
                             WallTime wall) {
  const ObjectRef& subject = report.regarding;
  const std::string source =
      fmt::format("{}\n{}\n{}\n{}", reporter, subject.kind.text(), subject.key.text(), subject.uid);
  const std::string id = fmt::format("{}\n{}\n{}\n{}", source, static_cast<int>(report.type),
                                     report.action, report.reason);
  if (const auto known = series_.find(id); known != series_.end()) {
    if (known->second.due || now - known->second.last_seen < quiet_period) {
      repeat(known, now, wall);
      return true;
    }
    forget(known);
  }
  if (queued_ >= most_queued || !admit(source, now)) return false;
  make_room();

  last_stamp_ = std::max<std::int64_t>(last_stamp_ + 1,
                                       std::chrono::nanoseconds{wall.time_since_epoch()}.count());
  const Entry entry = series_.try_emplace(id).first;
  entry->second.event = make_event(report, reporter, instance_, wall, last_stamp_);
  entry->second.last_seen = now;
  by_last_seen_.emplace(now, id);
  ++queued_;
  plan(entry, now);
  return true;
}

void EventCorrelator::repeat(Entry entry, TimePoint now, WallTime wall) {
  Series& series = entry->second;
  if (series.count < std::numeric_limits<std::int32_t>::max()) ++series.count;
  by_last_seen_.erase({series.last_seen, entry->first});
  by_last_seen_.emplace(now, entry->first);
  series.last_seen = now;
  series.last_seen_wall = wall;
  const bool waiting_its_turn = series.due && (*series.due <= now || series.attempts > 0);
  if (!waiting_its_turn) plan(entry, now);
}

bool EventCorrelator::admit(const std::string& source, TimePoint now) {
  // Forgetting every allowance at once errs towards delivering.
  if (refilled_.size() >= most_remembered && !refilled_.contains(source)) refilled_.clear();
  TimePoint& refilled = refilled_.try_emplace(source, now).first->second;
  const TimePoint after = std::max(refilled, now) + refill_period;
  if (after > now + burst * refill_period) return false;
  refilled = after;
  return true;
}

void EventCorrelator::make_room() {
  static_assert(most_queued < most_remembered, "some remembered series must have been written");
  if (series_.size() < most_remembered) return;
  const auto stalest = std::ranges::find_if(by_last_seen_, [this](const auto& seen) {
    return series_.at(seen.second).written_count > 0;
  });
  forget(series_.find(stalest->second));
}

/// An Event and its first repeat are written at once, and later counts now and then.
void EventCorrelator::plan(Entry entry, TimePoint now) {
  const Series& series = entry->second;
  if (series.written_count == series.count) {
    set_due(entry, std::nullopt);
  } else if (series.written_count < 2) {
    set_due(entry, now);
  } else {
    set_due(entry, std::min(series.last_seen + quiet_period, series.last_written + refresh_period));
  }
}

void EventCorrelator::set_due(Entry entry, std::optional<TimePoint> when) {
  if (const auto old = std::exchange(entry->second.due, when)) by_due_.erase({*old, entry->first});
  if (when) by_due_.emplace(*when, entry->first);
}

void EventCorrelator::forget(Entry entry) {
  set_due(entry, std::nullopt);
  by_last_seen_.erase({entry->second.last_seen, entry->first});
  if (entry->second.written_count == 0) --queued_;
  series_.erase(entry);
}

std::optional<TimePoint> EventCorrelator::next_due() const {
  if (by_due_.empty()) return std::nullopt;
  return by_due_.begin()->first;
}

std::optional<EventDelivery> EventCorrelator::due(TimePoint now) const {
  if (by_due_.empty() || by_due_.begin()->first > now) return std::nullopt;
  const auto& [id, series] = *series_.find(by_due_.begin()->second);
  EventDelivery delivery{id, series.event, series.count, series.written_count > 0};
  if (series.count > 1) {
    delivery.event.json.as_object()["series"] = JsonObject{
        {"count", series.count}, {"lastObservedTime", format_micro_time(series.last_seen_wall)}};
  }
  return delivery;
}

void EventCorrelator::delivered(const EventDelivery& delivery, TimePoint now) {
  const auto entry = series_.find(delivery.series);
  // It may have been pushed out while it was being written, and even begun again.
  if (entry == series_.end() || entry->second.event.key() != delivery.event.key()) return;
  Series& series = entry->second;
  if (series.written_count == 0) --queued_;
  series.written_count = delivery.count;
  series.last_written = now;
  series.attempts = 0;
  plan(entry, now);
}

bool EventCorrelator::retry_later(const EventDelivery& delivery, TimePoint now) {
  const auto entry = series_.find(delivery.series);
  if (entry == series_.end()) return false;
  if (++entry->second.attempts >= most_attempts) {
    forget(entry);
    return false;
  }
  set_due(entry, now + retry_delay);
  return true;
}

void EventCorrelator::abandon(const EventDelivery& delivery) {
  if (const auto entry = series_.find(delivery.series); entry != series_.end()) forget(entry);
}

}  // namespace keelson::detail
