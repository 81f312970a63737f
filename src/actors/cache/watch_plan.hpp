#pragma once
#include <keelson/cache.hpp>

#include <cstdint>
#include <string>

namespace keelson::detail {

enum class WatchStep : std::uint8_t {
  stream_list,  ///< A watch that begins with every object.
  paged_list,
  watch,
  verify,  ///< Check that the server has not gone back in time, as after a restore of etcd.
};

/// How a stream ended.
struct StreamEnd {
  Result<void> outcome;
  bool heard = false;  ///< It brought a change or a bookmark.
  Duration lasted{};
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
  [[nodiscard]] std::size_t page_size() const { return page_size_; }
  /// Where a watch resumes.
  [[nodiscard]] const std::string& version() const { return version_; }

  /// A list of either sort is complete.
  void listed(std::string_view version);
  void advanced(std::string_view version);
  void verified(std::string_view server_version);
  /// A stream ended, before or after its list was complete.
  void stream_ended(const StreamEnd& end);
  /// Any step failed.
  void failed(const Error& error);
  /// The next step is to be a list.
  void start_over();

 private:
  void stream_list_failed(const Error& error);

  Backoff backoff_;
  bool streaming_;
  std::size_t page_size_;
  WatchStep step_ = WatchStep::paged_list;
  Duration delay_{};
  std::string version_;
  unsigned failures_ = 0;
  unsigned broken_streams_ = 0;
};

}  // namespace keelson::detail
