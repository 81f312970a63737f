#pragma once
#include <keelson/events.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

namespace keelson::detail {

/// One write that would bring the server up to date.
struct EventDelivery {
  std::string series;
  Object event;  ///< The whole Event, with its `series` once it has repeated.
  std::int32_t count = 1;
  bool exists = false;  ///< It has been created, so its `series` is patched.
};

/// Decides which Events to write and when. It does no I/O and reads no clock.
class EventCorrelator {
 public:
  static constexpr std::size_t most_queued = 1000;
  static constexpr std::size_t most_remembered = 4096;
  static constexpr unsigned most_attempts = 12;
  static constexpr Duration retry_delay = std::chrono::seconds{10};
  /// A series ends after this much quiet. One that goes on is written every `refresh_period`.
  static constexpr Duration quiet_period = std::chrono::minutes{6};
  static constexpr Duration refresh_period = std::chrono::minutes{30};
  /// One reporter may start `burst` series about an object, and then one each `refill_period`.
  static constexpr int burst = 25;
  static constexpr Duration refill_period = std::chrono::minutes{5};

  explicit EventCorrelator(std::string instance) : instance_(std::move(instance)) {}

  /// False if it was dropped.
  bool record(const std::string& reporter, const EventReport& report, TimePoint now, WallTime wall);

  [[nodiscard]] std::optional<TimePoint> next_due() const;
  /// The write that has been due for longest. Settle it with one of the calls below before asking
  /// again.
  [[nodiscard]] std::optional<EventDelivery> due(TimePoint now) const;
  void delivered(const EventDelivery& delivery, TimePoint now);
  /// False if that was the last attempt.
  bool retry_later(const EventDelivery& delivery, TimePoint now);
  void abandon(const EventDelivery& delivery);

 private:
  struct Series {
    Object event;
    std::int32_t count = 1;
    std::int32_t written_count = 0;
    WallTime last_seen_wall;
    TimePoint last_seen;
    TimePoint last_written;
    std::optional<TimePoint> due;
    unsigned attempts = 0;
  };
  using Entry = std::map<std::string, Series>::iterator;
  using Schedule = std::set<std::pair<TimePoint, std::string>>;

  void repeat(Entry entry, TimePoint now, WallTime wall);
  [[nodiscard]] bool admit(const std::string& source, TimePoint now);
  void make_room();
  void plan(Entry entry, TimePoint now);
  void set_due(Entry entry, std::optional<TimePoint> when);
  void forget(Entry entry);

  std::string instance_;
  std::map<std::string, Series> series_;
  Schedule by_due_;
  Schedule by_last_seen_;
  std::size_t queued_ = 0;                     ///< Series that have never been written.
  std::map<std::string, TimePoint> refilled_;  ///< When each source's allowance is whole again.
  std::int64_t last_stamp_ = 0;
};

}  // namespace keelson::detail
