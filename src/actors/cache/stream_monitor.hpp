#pragma once
#include <keelson/cache.hpp>

#include <cstdint>
#include <optional>

namespace keelson::detail {

/// What a stream has brought so far.
struct StreamProgress {
  bool listing = false;  ///< It is a streaming list whose end has not come.
  bool open = false;     ///< The server has answered.
  std::uint64_t chunks = 0;
  std::uint64_t frames = 0;
  std::size_t staged_bytes = 0;
  bool awaits_events = false;  ///< The server is known to have changes that it has not brought.
  bool passed_them = false;    ///< Its version is beyond those changes.
};

enum class StreamVerdict : std::uint8_t {
  go_on,
  never_ends,  ///< A streaming list brings so little that it is probably just a watch.
  unframed,    ///< Bytes come, but no event is ever complete.
  stale,       ///< It will not bring the changes that are awaited.
  renew,       ///< It is silent, or due to be verified.
};

/// Decides when a stream is given up. It does no I/O: it is shown the progress now and then.
class StreamMonitor {
 public:
  /// `verify_in` is the plan's.
  StreamMonitor(const WatchTuning& tuning, std::optional<Duration> verify_in, StreamProgress start)
      : tuning_(&tuning), verify_in_(verify_in), last_(start) {}

  /// How long to wait before the next look.
  [[nodiscard]] Duration interval() const;
  /// After that long.
  [[nodiscard]] StreamVerdict look(const StreamProgress& now);

 private:
  const WatchTuning* tuning_;
  std::optional<Duration> verify_in_;
  StreamProgress last_;
  Duration trickled_{};
  Duration frameless_{};
};

}  // namespace keelson::detail
