#include "actors/cache/stream_monitor.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::chrono::seconds close_look{1};
/// Of new entries, between two looks: about a hundred Pods. Pages would be no slower than that.
constexpr std::size_t trickle_bytes = std::size_t{128} << 10U;

}  // namespace

Duration StreamMonitor::interval() const {
  const Duration usual = std::min(tuning_->stream_silence, tuning_->watch_silence);
  const bool closely = last_.listing || last_.awaits_events || verify_in_;
  return closely ? std::min<Duration>(usual, close_look) : usual;
}

StreamVerdict StreamMonitor::look(const StreamProgress& now) {
  const Duration passed = interval();
  const StreamProgress before = std::exchange(last_, now);
  if (now.listing) {
    if (now.staged_bytes < before.staged_bytes + trickle_bytes) trickled_ += passed;
    return trickled_ >= tuning_->stream_silence ? StreamVerdict::never_ends : StreamVerdict::go_on;
  }
  const bool framed = now.frames != before.frames;
  if (now.awaits_events && before.open && (now.passed_them || now.chunks == before.chunks))
    return StreamVerdict::stale;
  frameless_ = framed ? Duration{} : frameless_ + passed;
  if (before.chunks > 0 && now.frames == 0 && frameless_ >= tuning_->stream_silence)
    return StreamVerdict::unframed;
  if (verify_in_) *verify_in_ -= passed;
  const bool due = verify_in_ && *verify_in_ <= Duration::zero();
  return due || frameless_ >= tuning_->watch_silence ? StreamVerdict::renew : StreamVerdict::go_on;
}

}  // namespace keelson::detail
