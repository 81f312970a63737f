#pragma once
#include <keelson/sync.hpp>
#include "actors/cache/partition.hpp"
#include "actors/cache/subscription.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <set>

namespace keelson::detail {

struct ClientCore;

class EntryBuilder;

/// What a cache lends its watchers.
struct WatcherMeans {
  std::shared_ptr<ClientCore> client;
  RateLimiter starts;  ///< For the requests of those that follow one namespace.
};

/// How an informer came to be, and what confines it.
struct InformerOrigin {
  bool dynamic = false;
  bool selecting = false;  ///< The cache's namespace selector chooses among its namespaces.
};

/// One shared watch. It owns its partitions and their watchers, and tells its subscribers.
///
/// Threads: its watchers share one strand. Any thread may read it, or subscribe.
/// Lifetime: what it picks out of objects is fixed once it is frozen. It runs while it has a
/// `Subscription`, and can still be read afterwards.
class Informer {
 public:
  Informer(Kind kind, Watch watch, InformerOrigin origin = {});

  /// \name Before it is frozen. Afterwards, those that change it throw `std::logic_error`.
  /// @{
  [[nodiscard]] bool serves(const Kind& kind, const Watch& watch, bool selecting) const;
  void declare(const std::vector<std::string>& pointers,
               const std::vector<std::string>& indexes = {});
  void observe(Observer observer);
  /// Someone needs its objects in every shard.
  void keep_whole() { kept_whole_ = true; }
  /// Unless someone does, it is to keep only the namespaces of the shards that are held.
  void divide(std::size_t shards);
  /// `field_managers` are those whose records of applies the entries keep.
  void freeze(const WatchTuning& tuning, std::vector<std::string> field_managers);
  /// @}

  /// Starts a watcher for each partition, and joins them when it is cancelled or its last
  /// subscription ends. Errors: `cancelled`.
  [[nodiscard]] Task<Result<void>> run(WatcherMeans means);

  [[nodiscard]] const Kind& kind() const { return kind_; }
  [[nodiscard]] const Watch& watch() const { return watch_; }
  [[nodiscard]] const WatchTuning& tuning() const { return tuning_; }
  [[nodiscard]] const std::vector<std::string>& field_managers() const { return field_managers_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Gate& synced() const { return synced_; }
  [[nodiscard]] WatchStatus status() const;
  [[nodiscard]] std::optional<Error> failure() const;
  /// Whether the kind was there when the cluster last said.
  [[nodiscard]] bool kind_is_served() const { return kind_is_served_; }
  /// Whether it can give these pointers and indexes.
  [[nodiscard]] bool picks(const Watch& watch) const;
  /// Marks a dynamic one whose last holder has left: reads fail, and no write will show in it.
  void drop();
  [[nodiscard]] bool dropped() const { return dropped_; }
  /// Null until the kind has been found.
  [[nodiscard]] Ref<Resource> resource() const;
  /// Whether a selector may keep an object that exists out of the table.
  [[nodiscard]] bool filtered() const { return !watch_.labels.empty() || !watch_.fields.empty(); }

  /// \name Which namespaces it has: informer_coverage.cpp
  /// @{
  [[nodiscard]] bool selecting() const { return selecting_; }
  /// Above 1 if it is divided, which means nothing for a cluster-scoped kind.
  [[nodiscard]] std::size_t shards() const { return shards_; }
  /// The partition for this namespace's objects, or null if it is not watched.
  [[nodiscard]] std::shared_ptr<const Partition> partition_of(std::string_view ns) const;
  /// Whether its table can say that an object of a watched namespace does not exist: the namespace
  /// is selected and in a held shard, and has been listed since then and `since`.
  [[nodiscard]] bool holds(std::string_view ns, Moment since = {}) const;
  /// Those of which it cannot say so, among `ns` or else all. An empty name stands for all.
  [[nodiscard]] std::set<std::string> gaps(const std::string& ns, Moment since) const;
  /// Whether that namespace, or else any, has just been selected and is being listed.
  [[nodiscard]] bool is_joining(std::string_view ns) const;
  /// Whether each shard has been listed since its moment, or is held no more.
  [[nodiscard]] bool has_listed(const ShardMoments& shards) const;
  /// How many objects it has in each namespace.
  [[nodiscard]] std::map<std::string, std::size_t> namespaces() const;

  void select_namespaces(const std::set<std::string>& selected);
  /// `began` says since when each shard has been held.
  void hold_shards(ShardMoments began);
  /// @}

  /// \name Reads. `reader` is noted as having seen what they give.
  /// @{
  [[nodiscard]] Ref<Entry> find(std::string_view ns, std::string_view name,
                                Readers reader = 0) const;
  /// In no order.
  [[nodiscard]] std::vector<Ref<Entry>> select(const Query& query, Readers reader = 0) const;
  /// Errors: `bad_input` for a field that was not declared.
  [[nodiscard]] Result<void> check(const Query& query) const;
  /// Logs that a list left out an object that does not decode, once for each version.
  void log_undecodable(const Entry& entry, const Error& error);
  /// @}

  /// Opens when a table or the status next changes. Take it before looking at them.
  [[nodiscard]] Gate next_progress();
  /// Has its watchers make sure that the tables have all that the server had at this moment.
  void ask_to_catch_up(Moment since);
  [[nodiscard]] bool is_up_to_date(Moment since) const;

  /// \name For its watchers
  /// @{
  /// Whether it has nothing to watch, as the second namespace has not for a cluster-scoped kind.
  [[nodiscard]] bool is_unused(const Partition& partition) const;
  /// Of the shards that can have objects in it: those that the replica holds, and those listed too.
  struct Shards {
    ShardSet wanted;
    ShardSet listed;
  };
  [[nodiscard]] Shards shards_of(const Partition& partition) const;
  void report_listed(Partition& partition, ShardSet shards, Moment began);
  /// Its watchers share one, so that a thousand of them keep one dictionary.
  [[nodiscard]] std::shared_ptr<EntryBuilder> builder_for(const Kind& version);
  /// Whether it is, for all who have asked.
  [[nodiscard]] bool is_up_to_date(const Partition& partition) const;
  [[nodiscard]] std::vector<std::shared_ptr<Partition>> partitions() const;
  /// Opened when they have changed, or one needs tending.
  [[nodiscard]] const Gate& attention() const { return attention_; }
  /// Whether they have changed since the last call.
  [[nodiscard]] bool take_partition_changes() { return partitions_changed_.exchange(false); }
  void ask_to_tend(Partition& partition);
  void check_synced();
  void found(Ref<Resource> resource);
  /// Stores one event, and then tells of it.
  void apply(Partition& partition, Ref<Entry> entry, bool deleted, std::uint64_t version);
  /// Stores an object of a gained shard's list, and tells of it.
  void add_listed(Partition& partition, Ref<Entry> entry);
  /// Whether any subscriber hears of the changes in shards that are not held.
  [[nodiscard]] bool tells_other_shards() const { return other_shard_listeners_ > 0; }
  void tell_of_other_shard(Ref<Entry> entry, bool deleted);
  /// Some of those changes may have been missed.
  void tell_missed();
  [[nodiscard]] Logger log() const;
  void count_event() { events_.fetch_add(1, std::memory_order_relaxed); }
  /// Swaps a whole list in, and then tells of each difference, even if it is cancelled.
  [[nodiscard]] Task<void> replace(Partition* partition, StagedList staged, std::uint64_t version);
  void tell_quiet();
  void count_error() { ++errors_; }
  void report(Partition& partition, WatchPhase phase, std::optional<Error> failure = std::nullopt,
              bool refused = false);
  void report_up_to_date(Partition& partition, Moment at);
  void report_synced(Partition& partition);
  /// @}

 private:
  friend class Subscription;
  std::list<Subscriber>::iterator subscribe(Subscriber subscriber);
  void unsubscribe(std::list<Subscriber>::iterator place);
  /// Tells those who had not seen the list with this number, and leaves `lock` unlocked.
  void tell(const Notice& notice, std::uint64_t list, std::unique_lock<std::mutex>& lock);
  /// Completes `change` with what was there before, as a deletion too if that was another object.
  void tell_change(EntrySet::Slot before, Change change, std::uint64_t list,
                   std::unique_lock<std::mutex> lock);
  template <class Function>
  void call(const Function& function, const auto&... arguments) {
    try {
      if (function) function(arguments...);
    } catch (...) {
      log_exception();
    }
  }
  void log_exception();

  void require_unfrozen() const;
  void signal_progress();

  // Under the mutex.
  [[nodiscard]] bool has_caught_up(const Partition& partition, Moment since) const;
  [[nodiscard]] bool has_nothing_to_watch(const Partition& partition) const;
  [[nodiscard]] bool is_divided() const {
    return shards_ > 1 && resource_ && resource_->namespaced;
  }
  [[nodiscard]] Shards shards_in(const Partition& partition, Moment since) const;
  [[nodiscard]] bool is_complete(const Partition& partition, std::string_view ns,
                                 Moment since) const;
  void add_partition(const std::string& ns, bool selected);

  Kind kind_;
  Watch watch_;
  bool dynamic_;
  bool selecting_;
  bool kept_whole_ = false;
  std::size_t shards_ = 1;
  std::string name_;
  WatchTuning tuning_;
  std::vector<std::string> field_managers_;
  // By namespace. Only if it is selecting do they change, under the mutex; the first is then for
  // a kind that turns out to be cluster-scoped.
  std::map<std::string, std::shared_ptr<Partition>, std::less<>> partitions_;
  std::atomic<bool> partitions_changed_ = true;
  Gate attention_;
  std::shared_ptr<EntryBuilder> builder_;
  std::vector<Observer> observers_;
  std::atomic<bool> frozen_ = false;
  std::atomic<bool> kind_is_served_ = false;
  std::atomic<bool> dropped_ = false;
  Gate synced_;
  std::atomic<std::uint64_t> events_ = 0;
  std::atomic<std::uint64_t> relists_ = 0;
  std::atomic<std::uint64_t> errors_ = 0;
  mutable std::atomic<Moment> known_up_to_date_ = Moment{};

  std::mutex subscribers_mutex_;  // Held from a change to a table until listeners have heard of it.
  std::list<Subscriber> subscribers_;
  std::atomic<std::size_t> other_shard_listeners_ = 0;
  std::uint64_t lists_ = 0;
  TaskGroup watchers_;

  mutable std::mutex mutex_;
  Logger log_;
  Ref<Resource> resource_;
  std::optional<Gate> progress_;
  Moment wanted_since_{};
  ShardMoments shards_held_;
  Moment last_shard_taken_{};
  bool selection_known_ = false;
  boost::unordered_flat_set<std::size_t> undecodable_;
};

using Informers = std::vector<std::shared_ptr<Informer>>;

}  // namespace keelson::detail
