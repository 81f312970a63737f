#pragma once
#include <keelson/sync.hpp>
#include "actors/cache/moment.hpp"
#include "actors/cache/subscription.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace keelson::detail {

struct ClientCore;

/// The part of an informer that one watcher keeps up: a namespace, or all of them.
struct Partition {
  std::string ns;
  EntryTable table;
  /// The table holds every change up to this version. 0 if versions are not numbers.
  std::atomic<std::uint64_t> version = 0;
  /// How often the table has been listed or compared with the server, rather than follow events.
  std::atomic<std::uint64_t> checks = 0;
  std::atomic<TimePoint> contact = std::chrono::steady_clock::now();
  Gate asked;  ///< Opened when it may have to catch up.

  // Only the watcher writes these, under the informer's mutex.
  WatchPhase phase = WatchPhase::listing;
  bool synced = false;
  bool refused = false;
  bool awaits_conversion = false;
  std::optional<Error> failure;
  /// The table has all that the server had at this moment.
  Moment up_to_date_at{};
};

/// A list under way. Readers keep the old set until it is complete.
struct StagedList {
  EntrySet entries;
  std::vector<Ref<Entry>> order;  ///< As they came, those that a stream has since replaced too.
};

/// One shared watch. It owns its partitions and their watchers, and tells its subscribers.
///
/// Threads: its watchers share one strand. Any thread may read it, or subscribe.
/// Lifetime: what it picks out of objects is fixed once it is frozen. It runs while it has a
/// `Subscription`, and can still be read afterwards.
class Informer {
 public:
  Informer(Kind kind, Watch watch, bool dynamic = false);

  /// \name Before it is frozen. Afterwards, those that change it throw `std::logic_error`.
  /// @{
  [[nodiscard]] bool serves(const Kind& kind, const Watch& watch) const;
  void declare(const std::vector<std::string>& pointers,
               const std::vector<std::string>& indexes = {});
  void observe(Observer observer);
  /// `field_managers` are those whose records of applies the entries keep.
  void freeze(const WatchTuning& tuning, std::vector<std::string> field_managers);
  /// @}

  /// Starts a watcher for each partition, and joins them when it is cancelled or its last
  /// subscription ends. Errors: `cancelled`.
  [[nodiscard]] Task<Result<void>> run(std::shared_ptr<ClientCore> client);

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
  /// The partition that holds this namespace's objects, or null if it is not watched.
  [[nodiscard]] const Partition* partition_of(std::string_view ns) const;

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
  [[nodiscard]] bool is_first(const Partition& partition) const {
    return &partition == &partitions_.front();
  }
  /// Whether it is, for all who have asked.
  [[nodiscard]] bool is_up_to_date(const Partition& partition) const;
  void found(Ref<Resource> resource);
  /// Stores one event, and then tells of it.
  void apply(Partition& partition, Ref<Entry> entry, bool deleted, std::uint64_t version);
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
  std::list<Subscriber>::iterator subscribe(Listener listener);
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
  [[nodiscard]] Logger log() const;
  /// Under the mutex.
  [[nodiscard]] bool has_caught_up(const Partition& partition, Moment since) const;

  Kind kind_;
  Watch watch_;
  bool dynamic_;
  std::string name_;
  WatchTuning tuning_;
  std::vector<std::string> field_managers_;
  std::deque<Partition> partitions_;  // In order of namespace.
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
  std::uint64_t lists_ = 0;
  TaskGroup watchers_;

  mutable std::mutex mutex_;
  Logger log_;
  Ref<Resource> resource_;
  std::optional<Gate> progress_;
  Moment wanted_since_{};
  boost::unordered_flat_set<std::size_t> undecodable_;
};

using Informers = std::vector<std::shared_ptr<Informer>>;

}  // namespace keelson::detail
