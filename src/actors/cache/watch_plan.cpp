#include "actors/cache/watch_plan.hpp"

#include "model/object/resource_version.hpp"
#include "net/client/status.hpp"

namespace keelson::detail {
namespace {

constexpr std::chrono::seconds healthy_watch{1};
constexpr std::size_t largest_page = 1'000'000;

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

}  // namespace

WatchPlan::WatchPlan(const WatchTuning& tuning)
    : backoff_(tuning.backoff), streaming_(tuning.streaming_lists), page_size_(tuning.page_size) {
  start_over();
}

void WatchPlan::start_over() {
  step_ = streaming_ ? WatchStep::stream_list : WatchStep::paged_list;
}

void WatchPlan::listed(std::string_view version) {
  // Failures are not forgiven yet: a list that works before a watch that never does must slow down.
  version_ = version;
  step_ = WatchStep::watch;
  delay_ = {};
  broken_streams_ = 0;
}

void WatchPlan::advanced(std::string_view version) {
  if (!version.empty()) version_ = version;
}

void WatchPlan::verified(std::string_view server_version) {
  delay_ = {};
  step_ = WatchStep::watch;
  if (version_precedes(server_version, version_)) start_over();
}

void WatchPlan::stream_ended(const StreamEnd& end) {
  if (step_ == WatchStep::stream_list) {
    return failed(end.outcome ? Error{Errc::invalid, "the list never ended"} : end.outcome.error());
  }
  const bool healthy = end.lasted >= healthy_watch || (end.heard && end.outcome);
  if (healthy) failures_ = 0;
  if (!end.outcome) return failed(end.outcome.error());
  delay_ = healthy ? Duration{} : backoff_.delay(++failures_);
  // A watch from a version that the server has not reached is answered with silence.
  step_ = end.heard ? WatchStep::watch : WatchStep::verify;
}

void WatchPlan::stream_list_failed(const Error& error) {
  const bool refused = error.code == Errc::invalid || error.code == Errc::timed_out ||
                       (error.http_status == 500 && error.code == Errc::server_error);
  const bool transient = error.code == Errc::unreachable || error.code == Errc::throttled ||
                         error.code == Errc::expired || error.code == Errc::unknown_kind ||
                         is_version_too_large(error);
  if (transient || (error.code == Errc::disconnected && ++broken_streams_ < 2)) {
    delay_ = backoff_.delay(++failures_);
    return;
  }
  if (refused) streaming_ = false;
  step_ = WatchStep::paged_list;
  delay_ = {};
}

void WatchPlan::failed(const Error& error) {
  if (step_ == WatchStep::stream_list) return stream_list_failed(error);
  delay_ = backoff_.delay(++failures_);
  if (step_ != WatchStep::paged_list && is_outage(error)) {
    step_ = WatchStep::verify;
    return;
  }
  // Fewer, larger pages have a better chance of finishing before their token expires again.
  if (step_ == WatchStep::paged_list && error.code == Errc::expired && page_size_ < largest_page) {
    page_size_ *= 4;
  }
  start_over();
}

}  // namespace keelson::detail
