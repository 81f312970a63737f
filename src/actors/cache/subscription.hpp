#pragma once
#include "actors/cache/entry_table.hpp"

#include <functional>
#include <list>

namespace keelson::detail {

class Informer;

/// A change, with what a mailbox needs in order to merge it.
struct Notice {
  Change change;
  Readers read_by = 0;   ///< The loops whose reconciles saw `change.before`.
  bool backlog = false;  ///< It was there when the listener subscribed.
};

/// Threads: it is called under the informer's lock, on the subscriber's thread for the present
/// entries and then on the watcher's strand. So it must not block, subscribe or unsubscribe.
/// Errors: what it throws is logged, and harms nobody else.
using Listener = std::function<void(const Notice&)>;

struct Subscriber {
  Listener listener;
  /// If this is set, the listener of a divided informer also hears of other shards' changes, with
  /// one version each. It is called, as the listener is, when some of those may have been missed.
  std::function<void()> missed{};
  std::uint64_t lists_seen = 0;  ///< The changes of so many lists were in its present entries.
};

/// A hold on an informer, which runs for as long as it has one.
///
/// Lifetime: no call of its listener is under way, or starts, once it has been destroyed.
class Subscription {
 public:
  /// `listener`, if there is one, hears of each present entry as `Change::initial`, and then of
  /// every change, with no gap between.
  explicit Subscription(std::shared_ptr<Informer> informer, Listener listener = nullptr,
                        std::function<void()> missed = nullptr);
  Subscription(Subscription&& other) noexcept = default;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription();

  [[nodiscard]] const std::shared_ptr<Informer>& informer() const { return informer_; }

 private:
  std::shared_ptr<Informer> informer_;  // Null once it has been moved from.
  std::list<Subscriber>::iterator place_;
};

}  // namespace keelson::detail
