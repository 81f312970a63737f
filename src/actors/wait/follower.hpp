#pragma once
#include <keelson/cache.hpp>
#include <keelson/sync.hpp>
#include "model/status/tracker.hpp"

#include <set>
#include <variant>

namespace keelson::judging {

/// Keeps the tracker told of one scope: by a watch, or by polling while that is forbidden. It runs
/// on the strand that owns the tracker, and opens `news` whenever it has told it something.
class Follower {
 public:
  Follower(Client client, Tracker* tracker, Gate news, Scope scope, Interest interest);

  /// Errors: `cancelled`; `forbidden` if targets cannot be read at all. It ends without one if the
  /// scope is forbidden and held only explanations, or has narrower ones to take its place.
  [[nodiscard]] Task<Result<void>> run(Duration interval);

 private:
  struct Synced {};
  using Message = std::variant<Change, Synced, WatchStatus>;

  [[nodiscard]] Task<Result<void>> watch_until_refused();
  [[nodiscard]] Watch selection() const;
  [[nodiscard]] Result<void> take(const Message& message);
  [[nodiscard]] Result<void> take_status(const WatchStatus& status);
  void take_change(const Change& change);
  void take_entry(const Entry& entry);

  Client client_;
  Tracker* tracker_;
  Gate news_;
  Scope scope_;
  Interest interest_;
  std::set<Key> listed_;  ///< What the present watch's first list has held so far.
  bool has_read_ = false;
};

}  // namespace keelson::judging
