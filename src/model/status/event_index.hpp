#pragma once
#include <keelson/status.hpp>
#include "model/status/by_owner.hpp"

#include <optional>
#include <string>

namespace keelson::judging {

/// An object, as an Event names it. Where either has no uid, the name is enough.
struct Involved {
  std::string_view kind;
  Key key;
  std::string_view uid;
};

/// Keeps what some Events say, by the object that each is about.
class EventIndex {
 public:
  struct Event {
    std::string uid;  ///< Of the object.
    WallTime time;
    std::int64_t resource_version = 0;  ///< Times are whole seconds, so this breaks ties.
    std::string reason;
    std::string message;
  };

  void observe(const Object& event);
  void forget(const Key& key) { events_.erase(key); }
  void keep_only(const std::string& ns, const std::set<Key>& present) {
    events_.keep_only(ns, present);
  }

  /// Null if there is none.
  [[nodiscard]] const Event* newest(const Involved& object) const;

 private:
  ByOwner<Event> events_;
};

/// How a Job ended, if this Event of its tells.
[[nodiscard]] std::optional<StatusVerdict> outcome_in(const EventIndex::Event& event);

}  // namespace keelson::judging
