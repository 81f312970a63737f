#pragma once
#include "actors/reconcile/pending_writes.hpp"
#include "model/patch/idle_apply.hpp"

/// \file
/// What a process remembers of its applies, where the server's record of ownership cannot tell.

namespace keelson::detail {

/// The same for two bodies that differ only in the resourceVersion that they are conditional on.
[[nodiscard]] std::size_t hash_of_body(const Json& wanted);
/// A hash of all in `live` that an apply of `wanted` could change. So it passes over the status for
/// an apply of the rest, and over labels and annotations that `wanted` does not name.
[[nodiscard]] std::size_t hash_of_effect(const Json& wanted, const Json& live,
                                         const ApplyScope& scope);

/// The last apply that one loop sent to each cached object. Sending it again is idle for as long
/// as its effect stands. Threads: any.
class SentApplies {
 public:
  void remember(const Place& place, const Json& wanted, const Json& reply, const ApplyScope& scope);
  [[nodiscard]] bool repeats(const Place& place, const Json& wanted, const Json& live,
                             const ApplyScope& scope) const;
  /// Forgets the objects that have gone.
  void sweep(TimePoint now);

 private:
  struct Sent {
    std::size_t body = 0;
    std::size_t effect = 0;
  };
  mutable std::mutex mutex_;
  std::map<std::pair<Place, std::string>, Sent> sent_;  // With the subresource and field manager.
  TimePoint next_sweep_;
};

/// Which of a manager's loops applies to each object under the manager's own name. Two that shared
/// it would each withdraw the other's fields. Threads: any.
class SharedFieldManager {
 public:
  struct Part {
    Kind kind;  ///< With no version.
    Key object;
    std::string subresource;
    auto operator<=>(const Part&) const = default;
  };

  /// Whether `loop` may use the name: it came first, or it applies the same as the loop that did.
  [[nodiscard]] bool claim(Part part, const std::string& loop, std::size_t body, TimePoint now);
  /// Forgets claims that have long been unused, on objects that none of `informers` holds.
  void sweep(const Informers& informers, TimePoint now);

 private:
  struct Claim {
    std::string loop;
    std::size_t body = 0;
    TimePoint used;
  };
  std::mutex mutex_;
  std::map<Part, Claim> claims_;
  TimePoint next_sweep_;
};

/// The field manager of a loop that may not use the manager's name. It is stored data.
[[nodiscard]] std::string own_field_manager(std::string_view manager, std::string_view loop);

}  // namespace keelson::detail
