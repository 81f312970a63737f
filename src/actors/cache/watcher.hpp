#pragma once
#include "actors/cache/informer.hpp"
#include "actors/cache/watch_plan.hpp"
#include "net/client/client_core.hpp"

namespace keelson::detail {

struct WatcherSetup {
  std::shared_ptr<ClientCore> client;
  WatchTuning tuning;
  std::vector<std::string> field_managers;
};

/// The actor that keeps one partition of an informer up to date: the I/O around a `WatchPlan`.
class Watcher {
 public:
  Watcher(Informer& informer, Partition& partition, WatcherSetup setup);

  /// Returns only when cancelled.
  [[nodiscard]] Task<Result<void>> run();
  /// Between runs: the next is to begin with a list.
  void start_over() { plan_.start_over(); }
  /// Whether a list is under way or comes next.
  [[nodiscard]] bool lists() const { return plan_.lists(); }
  /// Once it has listed: the objects that it follows.
  [[nodiscard]] ListOptions selection() const;

 private:
  /// One request's stream.
  struct Stream {
    bool listing = false;
    bool heard = false;
    std::uint64_t chunks = 0;
    bool committing = false;
    Gate ended;
  };

  Task<Result<void>> take_step();
  Task<Result<void>> find_kind();
  Task<Result<void>> list_in_pages();
  Task<Result<void>> verify();
  Task<Result<void>> watch();
  Task<Result<void>> follow_with_watchdog(Stream* stream);
  Task<Result<void>> follow(Stream* stream);
  Task<Result<void>> commit(std::string version);
  Task<Result<void>> on_failure(Error error);

  [[nodiscard]] Result<HttpRequest> watch_request(bool with_objects) const;
  /// Gives the list's version if this event ends a streaming list.
  Result<std::optional<std::string>> on_event(Frame frame, Stream& stream);
  [[nodiscard]] Ref<Entry> entry_for(const Scan& scan, bool reuse);
  void advance(std::string_view version);

  Informer* informer_;
  Partition* partition_;
  WatcherSetup setup_;
  Logger log_;
  WatchPlan plan_;
  Ref<Resource> resource_;
  std::optional<EntryBuilder> builder_;
  std::vector<Listed> staged_;  // A list under way. Readers keep the old set until it is complete.
  std::vector<Notice> notices_;
  Moment step_began_{};
  bool has_listed_ = false;
  bool path_gone_ = false;
  std::string last_complaint_;
};

}  // namespace keelson::detail
