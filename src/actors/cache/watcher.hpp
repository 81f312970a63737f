#pragma once
#include "actors/cache/informer.hpp"
#include "actors/cache/shard_filter.hpp"
#include "actors/cache/stream_monitor.hpp"
#include "actors/cache/watch_plan.hpp"
#include "model/entry/entry_builder.hpp"
#include "net/client/client_core.hpp"

#include <boost/asio/cancellation_signal.hpp>

namespace keelson::detail {

/// Keeps one partition of an informer up to date: the I/O around a `WatchPlan`.
///
/// Threads: the informer's strand. Lifetime: the informer joins it.
class Watcher {
 public:
  /// `unanswered` counts the watch requests that the informer's watchers are waiting on.
  Watcher(Informer& informer, Partition& partition, WatcherMeans means, std::size_t& unanswered);

  /// Returns after `stop`. It must be spawned on `slot`, through which it breaks off its own steps.
  [[nodiscard]] Task<void> run();
  [[nodiscard]] boost::asio::cancellation_slot slot() { return interrupt_.slot(); }
  void stop();
  [[nodiscard]] bool stopped() const { return stopped_; }
  /// Breaks off whatever it is doing.
  void list_again();

  /// Forgets the shards that are lost. If it gives true, `list_gained` must follow.
  [[nodiscard]] Task<Result<bool>> follow_shards();
  /// Beside the watch. If that cannot be done, it has everything listed again.
  [[nodiscard]] Task<Result<void>> list_gained();

  /// Whether a list is under way or comes next, be it the empty one of a kind that has gone.
  [[nodiscard]] bool lists() const {
    return plan_.lists() || list_due_ || plan_.step() == WatchStep::empty_cache;
  }
  /// Whether the table may be from a history that the server no longer has.
  [[nodiscard]] bool in_doubt() const { return plan_.verify_in() || !awaited_.empty(); }
  /// Once it has listed: the objects that it follows.
  [[nodiscard]] ListOptions selection() const;

 private:
  /// One request's stream.
  struct Stream {
    StreamProgress progress;
    Duration timeout{};
    bool heard = false;
    bool restarted = false;  ///< The server began it with objects that the table has.
    std::optional<std::string> list_version;  ///< Set while its complete list is being committed.
    TimePoint started;
    std::optional<StreamMonitor> monitor;
    std::unique_ptr<Alarm> alarm;  ///< For the monitor's next look.
    StreamVerdict verdict = StreamVerdict::go_on;
    std::unique_ptr<HttpStream> body;
    std::unique_ptr<Framer> framer;
  };
  enum class Flow : std::uint8_t { go_on, list_complete, stop };

  // watcher.cpp: the steps, and lists.
  /// Does all but a watch. Gives true if it is a watch that is to follow.
  Task<Result<bool>> take_step();
  Task<void> pause_after(Result<void> outcome);
  Task<Result<void>> find_kind();
  Task<Result<void>> list_in_pages();
  Task<Result<void>> verify();
  Task<void> commit(std::string version);
  Task<Result<void>> on_failure(Error error);
  void stage(const Scan& scan);
  /// Null, and logged, if there is no telling which object was scanned.
  [[nodiscard]] Ref<Entry> make_entry(const Scan& scan);
  /// Whether the table's entry is the object that was just scanned.
  [[nodiscard]] bool is_unchanged(const Entry& held, const Scan& scan, bool by_content);
  [[nodiscard]] bool compares_content() const;
  [[nodiscard]] std::uint64_t version() const;

  // watcher_stream.cpp: watches and streaming lists.
  Task<Result<void>> watch();
  void begin_stream(Stream& stream, const Executor& strand);
  void look_at_later(Stream& stream);
  Task<Result<void>> open_stream(Stream* stream);
  /// Takes the frames that have come, until one ends the stream or its list.
  Result<Flow> take_frames(Stream& stream);
  Task<void> complete_list(Stream* stream);
  Result<void> end_stream(const Stream& stream, const Result<void>& outcome);
  [[nodiscard]] Result<HttpRequest> watch_request(const Stream& stream,
                                                  const WireFormat& format) const;
  Result<Flow> on_event(const Scan& scan, bool oversized, Stream& stream);
  void on_change(const Scan& scan, Stream& stream);
  [[nodiscard]] StreamProgress progress_of(const Stream& stream) const;

  // watcher_shards.cpp: only if the informer is divided.
  /// Before each step.
  void prepare_shards();
  /// For a stream, or with none for the list under way.
  [[nodiscard]] NamespaceFilter filter_for(const Stream* stream) const;
  /// Whether a list is needed only for its version, and to show that there is the right to it.
  [[nodiscard]] bool lists_nothing() const { return shards_.divides() && staged_.shards.none(); }
  /// Deals with an event unless it is to be stored now.
  [[nodiscard]] bool diverts(const Scan& scan);
  Task<Result<std::string>> list_into_table();
  void complete_gain(std::uint64_t list_version, Moment began);
  Task<Result<void>> forget_lost();

  struct HeldBack {
    Ref<Entry> entry;
    bool deleted = false;
  };

  Informer* informer_;
  Partition* partition_;
  std::shared_ptr<ClientCore> client_;
  RateLimiter starts_;
  std::size_t* unanswered_;
  Logger log_;
  WatchPlan plan_;
  Ref<Resource> resource_;
  Kind listed_kind_;  // The version that the table's entries are in.
  std::shared_ptr<EntryBuilder> builder_;
  StagedList staged_;
  bool by_content_ = false;  // For the list under way.
  /// What differed from the server at `awaited_version_`, and so must come as events.
  boost::unordered_flat_set<Key, std::hash<Key>> awaited_;
  std::uint64_t awaited_version_ = 0;
  std::string last_complaint_;
  boost::asio::cancellation_signal interrupt_;
  bool stopped_ = false;
  bool list_due_ = false;

  ShardFilter shards_;
  std::optional<TaskGroup> gain_;      // Set while gained shards are being listed.
  std::map<Key, HeldBack> held_back_;  // The latest event of each of their objects.
};

}  // namespace keelson::detail
