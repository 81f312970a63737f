#pragma once
#include <keelson/sync.hpp>
#include "actors/cache/entry_table.hpp"
#include "actors/cache/moment.hpp"
#include "model/entry/entry_builder.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace keelson::detail {

/// The part of an informer that one watcher keeps up: a namespace, or all of them.
struct Partition {
  std::string ns;
  /// The table holds every change up to this version. 0 if versions are not numbers.
  std::atomic<std::uint64_t> version = 0;
  std::atomic<TimePoint> contact = std::chrono::steady_clock::now();
  Gate asked;  ///< Opened when it may have to catch up.

  // Under the informer's mutex.
  WatchPhase phase = WatchPhase::listing;
  bool synced = false;
  std::optional<Error> failure;
  /// The table has all that the server had at this moment.
  Moment up_to_date_at{};
};

/// One shared watch: its table, how it is doing, and who wants to hear. Watchers write to it on one
/// strand; any thread reads it.
class Informer {
 public:
  Informer(Kind kind, Watch watch);

  // Before it runs.
  [[nodiscard]] bool serves(const Kind& kind, const Watch& watch) const;
  void declare(const std::vector<std::string>& pointers,
               const std::vector<std::string>& indexes = {});
  void observe(Observer observer);
  void subscribe(std::function<void(const Notice&)> subscriber);
  void freeze() { frozen_ = true; }

  [[nodiscard]] const Kind& kind() const { return kind_; }
  [[nodiscard]] const Watch& watch() const { return watch_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const EntryTable& table() const { return table_; }
  [[nodiscard]] const Gate& synced() const { return synced_; }
  [[nodiscard]] WatchStatus status() const;
  [[nodiscard]] std::optional<Error> failure() const;
  /// Null until the kind has been found.
  [[nodiscard]] Ref<Resource> resource() const;

  /// Whether a selector may keep an object that exists out of the table.
  [[nodiscard]] bool filtered() const { return !watch_.labels.empty() || !watch_.fields.empty(); }
  /// The partition that holds this namespace's objects, or null if it is not watched.
  [[nodiscard]] const Partition* partition_of(std::string_view ns) const;
  /// Errors: `bad_input` for a field that was not declared.
  [[nodiscard]] Result<void> check(const Query& query) const;
  /// Opens when the table or the status next changes. Take it before looking at them.
  [[nodiscard]] Gate next_progress();
  /// Has its watchers make sure that the table has all that the server had at this moment.
  void ask_to_catch_up(Moment since);
  [[nodiscard]] bool is_up_to_date(Moment since) const;

  // For watchers.
  /// Whether it is, for all who have asked.
  [[nodiscard]] bool is_up_to_date(const Partition& partition) const;
  void report_up_to_date(Partition& partition, Moment at);
  [[nodiscard]] std::deque<Partition>& partitions() { return partitions_; }
  [[nodiscard]] EntryTable& table() { return table_; }
  void found(Ref<Resource> resource);
  void tell(const Notice& notice);
  void tell_quiet();
  void report(Partition& partition, WatchPhase phase, std::optional<Error> failure = std::nullopt);
  void report_synced(Partition& partition);
  std::atomic<std::uint64_t> events = 0;
  std::atomic<std::uint64_t> relists = 0;
  std::atomic<std::uint64_t> errors = 0;

 private:
  void require_unfrozen() const;
  void signal_progress();
  /// Under the mutex.
  [[nodiscard]] bool has_caught_up(const Partition& partition, Moment since) const;

  Kind kind_;
  Watch watch_;
  std::string name_;
  EntryTable table_;
  std::deque<Partition> partitions_;
  std::vector<Observer> observers_;
  std::vector<std::function<void(const Notice&)>> subscribers_;
  std::atomic<bool> frozen_ = false;
  Gate synced_;

  mutable std::mutex mutex_;
  Ref<Resource> resource_;
  std::optional<Gate> progress_;
  Moment wanted_since_{};
};

}  // namespace keelson::detail
