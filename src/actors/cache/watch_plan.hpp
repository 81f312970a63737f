#pragma once
#include <keelson/cache.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace keelson::detail {

enum class WatchStep : std::uint8_t {
  stream_list,  ///< A watch that begins with every object.
  paged_list,
  watch,
  /// A watch from just before the last event. If that comes again, the server's history is ours.
  replay,
  /// Compares the table with a list, since etcd may have been restored while nobody was watching.
  verify,
  empty_cache,  ///< The kind has gone, and its objects with it.
};

/// How a stream ended.
struct StreamEnd {
  Result<void> outcome;
  bool heard = false;  ///< It brought a change or a bookmark.
  Duration lasted{};
  bool on_time = false;     ///< It ended when we had asked, so the server was there throughout.
  std::size_t objects = 0;  ///< In the table by then.
};

/// Decides what a watcher does next. It does no I/O: it is told how each step ended.
class WatchPlan {
 public:
  explicit WatchPlan(const WatchTuning& tuning);

  [[nodiscard]] WatchStep step() const { return step_; }
  [[nodiscard]] bool lists() const {
    return step_ == WatchStep::stream_list || step_ == WatchStep::paged_list;
  }
  /// How long to wait before that step.
  [[nodiscard]] Duration delay() const { return delay_; }
  /// 0 for a server that cannot page.
  [[nodiscard]] std::size_t page_size() const { return unpaged_ ? 0 : page_size_; }
  /// The version that the table is at.
  [[nodiscard]] const std::string& version() const { return version_; }
  /// Where a watch or a replay starts.
  [[nodiscard]] const std::string& resume_from() const {
    return step_ == WatchStep::replay ? last_event_.after_version : version_;
  }
  /// Whether this is the event that a replay must begin with.
  [[nodiscard]] bool is_last_event(std::string_view uid, std::string_view version) const {
    return uid == last_event_.uid && version == last_event_.version;
  }
  /// If the watch was resumed unverified, how long it may run before it is verified.
  [[nodiscard]] std::optional<Duration> verify_in() const;
  /// Whether equal versions may stand for different objects, so that a list must compare them.
  [[nodiscard]] bool distrusts_versions() const { return diverged_ || polls_; }
  /// Whether it lists again and again, since the server cannot watch.
  [[nodiscard]] bool polls() const { return polls_; }
  /// Whether it has been kept from listing often enough for that to be no accident.
  [[nodiscard]] bool refused() const;
  /// Whether the kind's URL has gone, so that `kind_gone` would empty the cache.
  [[nodiscard]] bool url_gone() const { return url_gone_ && has_listed_; }

  /// Before each step: whether discovery says that the kind can be watched.
  void found(bool watchable);
  /// A list of either sort is complete.
  void listed(std::string_view version, std::size_t objects = 0);
  /// A bookmark came, or with a `uid`, a change.
  void advanced(std::string_view version, std::string_view uid = {});
  void replayed();
  /// `differs` says whether the table and the list were unlike.
  void verified(std::string_view server_version, bool differs = false);
  /// The watch has not brought what the server is known to have.
  void diverged();
  /// A stream ended, before or after its list was complete.
  void stream_ended(const StreamEnd& end);
  /// Any step failed.
  void failed(const Error& error);
  /// Discovery has no version of the kind.
  void kind_gone();
  /// The next step is to be a list.
  void start_over();

 private:
  struct LastEvent {
    std::string after_version;
    std::string uid;  ///< Empty if there has been none since the last list or check.
    std::string version;
  };

  void stream_list_failed(const Error& error);
  void paged_list_failed(const Error& error);
  /// Picks how to go on from a stream that may have missed a restore.
  void resume_in_doubt();
  void relist_later();
  void poll();

  Backoff backoff_;
  bool streaming_;
  std::size_t page_size_;
  std::size_t replayed_above_;  // A smaller table is as cheap to compare.
  WatchStep step_ = WatchStep::paged_list;
  Duration delay_{};
  std::string version_;
  LastEvent last_event_;
  std::size_t objects_ = 0;
  Duration since_check_{};

  // Each of these counts in a row.
  unsigned failures_ = 0;
  unsigned checks_ = 0;  // Relists and comparisons, with no long watch between them.
  unsigned failed_streams_ = 0;
  unsigned refusals_ = 0;
  unsigned polls_left_ = 0;

  bool watchable_ = true;
  bool unpaged_ = false;
  bool polls_ = false;
  bool has_listed_ = false;
  bool just_paged_ = false;
  bool unsupported_ = false;  // So the last watch seemed.
  bool unverified_ = false;
  bool differed_ = false;
  bool diverged_ = false;
  bool url_gone_ = false;
};

}  // namespace keelson::detail
