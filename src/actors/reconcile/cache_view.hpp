#pragma once
#include "actors/cache/cache_state.hpp"
#include "actors/reconcile/apply_history.hpp"

namespace keelson::detail {

/// A read that names a kind rather than a store.
struct KindRead {
  const Kind* kind = nullptr;
  std::string_view ns;       ///< Empty: all that are watched.
  std::string_view pointer;  ///< The field that it asks by, if any.
};

/// One loop's or task's part in the cache: its subscriptions, and its writes that the cache may not
/// show yet. It alone says which watch answers a read, and which must catch up after a takeover.
///
/// Threads: only the loop's strand listens; any thread may do the rest.
/// Lifetime: its watches run until `release`, or its end.
class CacheView {
 public:
  /// `own` are the watches that the loop declared, in that order, and `added` gives the others.
  CacheView(Cache cache, Informers own, Readers reader, std::function<Informers()> added = {});

  [[nodiscard]] Readers reader() const { return reader_; }
  [[nodiscard]] const CacheState& cache() const { return CacheAccess::state(cache_); }

  /// Has `listener` hear of the present entries of `own[index]`, and then of every change.
  /// `missed` is as in `Subscriber`.
  void listen(std::size_t index, Listener listener, std::function<void()> missed);
  void stop_listening();
  void release() { holds_.clear(); }

  /// The watch that answers: the widest of the loop's own, or else of those that `Manager::watch`
  /// made, or else another loop's that leaves nothing out. Null if only another loop's narrower
  /// one is left, so that the server must answer.
  ///
  /// Errors: `bad_input` if nothing watches the kind.
  [[nodiscard]] Result<std::shared_ptr<Informer>> watch_for(const KindRead& read) const;
  /// True the first time for each kind.
  [[nodiscard]] bool first_server_read(const Kind& kind);
  /// Those that must catch up before a loop starts on a Lease. Others do so when they are read.
  [[nodiscard]] Informers relied_on() const;
  [[nodiscard]] bool is_own(const Informer& informer) const;

  /// Notes a write in every watch that may come to show it.
  void record(const Key& writer, const Kind& kind, const PendingWrites::Pending& pending);
  /// The same in one watch.
  void record(const Key& writer, const std::shared_ptr<Informer>& informer,
              const PendingWrites::Pending& pending);
  /// Forgets what needs no more remembering, and gives the keys whose writes were skipped.
  [[nodiscard]] std::set<Key> sweep(TimePoint now);

  PendingWrites pending_writes;
  UnheardWrites unheard_writes;
  SentApplies sent_applies;

 private:
  Cache cache_;
  Informers own_;
  std::function<Informers()> added_;
  Readers reader_;
  std::vector<Subscription> holds_;
  std::vector<Subscription> listeners_;
  std::vector<std::atomic<bool>> listens_;  // For each of `own_`.

  std::mutex mutex_;
  std::set<Kind> read_from_server_;
};

}  // namespace keelson::detail
