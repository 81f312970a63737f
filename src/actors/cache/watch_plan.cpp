#include "actors/cache/watch_plan.hpp"

#include "model/object/resource_version.hpp"
#include "net/client/status.hpp"

namespace keelson::detail {
namespace {

constexpr std::chrono::seconds healthy_watch{1};
constexpr std::chrono::minutes long_watch{1};
constexpr std::size_t largest_page = 1'000'000;
/// A server that is starting refuses everyone for a moment.
constexpr unsigned lasting_refusals = 3;
constexpr std::chrono::seconds shortest_poll{2};
constexpr std::chrono::milliseconds poll_delay_per_object{2};
constexpr unsigned polls_between_watches = 20;

/// The server or the way to it is in trouble, which says nothing against our place in its history.
bool is_outage(const Error& error) {
  switch (error.code) {
    case Errc::unreachable:
    case Errc::disconnected:
    case Errc::timed_out:
    case Errc::throttled:
    case Errc::unauthorized: return true;
    case Errc::server_error: return !is_version_too_large(error);
    default: return false;
  }
}

/// Whether a watch that fails so, right after a list that worked, may be one that cannot be had.
bool is_unsupported(const Error& error) {
  return error.code == Errc::malformed || error.code == Errc::invalid || error.http_status == 404 ||
         error.http_status == 405 || error.http_status == 406 || error.http_status == 501;
}

}  // namespace

WatchPlan::WatchPlan(const WatchTuning& tuning)
    : backoff_(tuning.backoff),
      streaming_(tuning.streaming_lists),
      page_size_(tuning.page_size),
      replayed_above_(tuning.page_size) {
  start_over();
}

std::optional<Duration> WatchPlan::verify_in() const {
  if (!unverified_) return std::nullopt;
  return (checks_ == 0 ? Duration{} : backoff_.delay(checks_)) - since_check_;
}

bool WatchPlan::refused() const { return refusals_ >= lasting_refusals; }

void WatchPlan::start_over() {
  step_ = streaming_ && watchable_ && !polls_ ? WatchStep::stream_list : WatchStep::paged_list;
}

void WatchPlan::found(bool watchable) {
  watchable_ = watchable;
  if (!watchable) step_ = WatchStep::paged_list;
}

void WatchPlan::poll() {
  polls_ = true;
  step_ = WatchStep::paged_list;
  delay_ = std::min<Duration>(shortest_poll, backoff_.longest) +
           poll_delay_per_object * static_cast<std::int64_t>(objects_);
}

void WatchPlan::listed(std::string_view version, std::size_t objects) {
  // Failures are not forgiven yet: a list that works before a watch that never does must slow down.
  version_ = version;
  objects_ = objects;
  last_event_ = {};
  delay_ = since_check_ = {};
  failed_streams_ = refusals_ = 0;
  polls_ = unverified_ = differed_ = diverged_ = url_gone_ = false;
  has_listed_ = true;
  just_paged_ = std::exchange(step_, WatchStep::watch) == WatchStep::paged_list;
  if (!just_paged_) return;
  if (polls_left_ > 0) --polls_left_;
  if (polls_left_ == 0 && watchable_ && !version.empty()) return;
  failures_ = checks_ = 0;
  poll();
}

void WatchPlan::advanced(std::string_view version, std::string_view uid) {
  if (version.empty()) return;
  if (!uid.empty()) {
    last_event_.after_version = version_;
    last_event_.uid = uid;
    last_event_.version = version;
  }
  version_ = version;
}

void WatchPlan::replayed() {
  step_ = WatchStep::watch;
  unverified_ = false;
}

void WatchPlan::verified(std::string_view server_version, bool differs) {
  ++checks_;
  delay_ = since_check_ = {};
  unverified_ = url_gone_ = false;
  step_ = WatchStep::watch;
  // The watch gets one chance to bring the differences.
  const bool still_differs = std::exchange(differed_, differs) && differs;
  if (still_differs || version_precedes(server_version, version_)) diverged();
}

void WatchPlan::diverged() {
  diverged_ = true;
  delay_ = {};
  start_over();
}

void WatchPlan::resume_in_doubt() {
  since_check_ += delay_;
  // An event that came after an unverified resumption proves nothing.
  if (std::exchange(unverified_, true) && step_ != WatchStep::replay) last_event_ = {};
  if (!last_event_.uid.empty() && objects_ > replayed_above_) {
    step_ = WatchStep::replay;
  } else {
    step_ = verify_in() > Duration::zero() ? WatchStep::watch : WatchStep::verify;
  }
}

void WatchPlan::stream_ended(const StreamEnd& end) {
  if (step_ == WatchStep::stream_list) {
    return failed(end.outcome ? Error{Errc::invalid, "the list never ended"} : end.outcome.error());
  }
  since_check_ += end.lasted;
  objects_ = end.objects;
  if (end.heard) differed_ = false;
  if (end.lasted >= long_watch || end.on_time) checks_ = 0;
  const bool healthy = end.lasted >= healthy_watch || (end.heard && end.outcome);
  if (healthy) failures_ = 0;

  const bool unsupported = std::exchange(just_paged_, false) && !end.heard && !end.outcome &&
                           is_unsupported(end.outcome.error());
  if (std::exchange(unsupported_, unsupported) && unsupported) {
    polls_left_ = polls_between_watches;
    return poll();
  }
  if (step_ == WatchStep::replay && (end.outcome || !is_outage(end.outcome.error()))) {
    last_event_ = {};
    delay_ = {};
    step_ = WatchStep::verify;
    return;
  }
  if (!end.outcome) return failed(end.outcome.error());
  delay_ = healthy ? Duration{} : backoff_.delay(++failures_);
  // A watch from a version that the server has not reached is answered with silence.
  if (!end.on_time || !end.heard || unverified_) resume_in_doubt();
}

void WatchPlan::stream_list_failed(const Error& error) {
  const bool refused = error.code == Errc::invalid || error.code == Errc::timed_out ||
                       (error.http_status == 500 && error.code == Errc::server_error);
  const bool transient =
      error.code == Errc::throttled || error.code == Errc::expired || is_version_too_large(error);
  const bool undiscovered = error.code == Errc::unknown_kind && error.http_status != 404;
  const unsigned tries = transient ? 3 : 2;
  if (error.code == Errc::unreachable || undiscovered ||
      ((transient || error.code == Errc::disconnected) && ++failed_streams_ < tries)) {
    delay_ = backoff_.delay(++failures_);
    return;
  }
  if (refused) streaming_ = false;
  step_ = WatchStep::paged_list;
  delay_ = {};
}

void WatchPlan::paged_list_failed(const Error& error) {
  // The next list is unpaged if this one may have failed for being paged, and is paged if not.
  unpaged_ =
      !unpaged_ && page_size_ > 0 && (error.code == Errc::invalid || error.code == Errc::malformed);
  if (unpaged_) {
    delay_ = {};
    return;
  }
  if (error.code == Errc::unknown_kind) {
    refusals_ = polls_left_ = 0;
  } else if (!has_listed_ || error.code == Errc::forbidden) {
    ++refusals_;
  }
  // Fewer, larger pages have a better chance of finishing before their token expires again.
  if (error.code == Errc::expired && page_size_ < largest_page) page_size_ *= 4;
  delay_ = backoff_.delay(++failures_);
  start_over();
}

void WatchPlan::relist_later() {
  delay_ = backoff_.delay(std::max(++failures_, ++checks_));
  start_over();
}

void WatchPlan::failed(const Error& error) {
  if (error.code == Errc::unknown_kind && error.http_status == 404) url_gone_ = true;
  if (step_ == WatchStep::stream_list) return stream_list_failed(error);
  if (step_ == WatchStep::paged_list) return paged_list_failed(error);
  if (!is_outage(error)) return relist_later();
  delay_ = backoff_.delay(++failures_);
  resume_in_doubt();
}

void WatchPlan::kind_gone() {
  // Either the URL or discovery can be wrong for a moment, so both must agree.
  if (!url_gone()) return;
  step_ = WatchStep::empty_cache;
  delay_ = {};
}

}  // namespace keelson::detail
