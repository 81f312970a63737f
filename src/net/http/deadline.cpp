#include "net/http/deadline.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace keelson::wire {
namespace {

TimePoint from_now(Duration timeout) {
  const TimePoint now = std::chrono::steady_clock::now();
  return now + std::min(timeout, TimePoint::max() - now);
}

}  // namespace

Deadline::Deadline(std::shared_ptr<Watchdog> watchdog, Duration timeout)
    : watchdog_(std::move(watchdog)), timeout_(timeout), when_(from_now(timeout)) {}

Deadline::~Deadline() { release(); }

void Deadline::guard(int descriptor) {
  const std::scoped_lock lock{watchdog_->mutex_};
  if (descriptor_ < 0) watchdog_->guarded_.push_back(*this);
  descriptor_ = descriptor;
  if (expired_) ::shutdown(descriptor_, SHUT_RDWR);
  watchdog_->ring_by(when_);
}

bool Deadline::release() {
  if (descriptor_ < 0) return !expired_;
  const std::scoped_lock lock{watchdog_->mutex_};
  descriptor_ = -1;
  watchdog_->guarded_.erase(watchdog_->guarded_.iterator_to(*this));
  if (watchdog_->guarded_.empty()) {
    watchdog_->next_ring_ = TimePoint::max();
    watchdog_->timer_.cancel();
  }
  return !expired_;
}

void Deadline::restart(Duration timeout) {
  const TimePoint when = from_now(timeout);
  const std::scoped_lock lock{watchdog_->mutex_};
  timeout_ = timeout;
  when_ = when;
  if (descriptor_ >= 0) watchdog_->ring_by(when_);
}

Duration Deadline::remaining() const { return when_ - std::chrono::steady_clock::now(); }

Error Deadline::explain(Error failure) const {
  if (failure.code == Errc::cancelled || (!expired_ && failure.code != Errc::timed_out)) {
    return failure;
  }
  failure.code = Errc::timed_out;
  failure.message = "timed out after " + format_duration(std::max(timeout_, Duration::zero()));
  return failure;
}

void Watchdog::ring_by(TimePoint when) {
  if (when >= next_ring_) return;
  next_ring_ = when;
  timer_.expires_at(when);
  timer_.async_wait([weak = weak_from_this()](boost::system::error_code aborted) {
    if (aborted) return;
    if (const auto self = weak.lock()) self->ring();
  });
}

void Watchdog::ring() {
  const std::scoped_lock lock{mutex_};
  const TimePoint now = std::chrono::steady_clock::now();
  TimePoint next = TimePoint::max();
  for (Deadline& deadline : guarded_) {
    if (deadline.when_ > now) {
      next = std::min(next, deadline.when_);
    } else if (!deadline.expired_.exchange(true)) {
      ::shutdown(deadline.descriptor_, SHUT_RDWR);
    }
  }
  next_ring_ = TimePoint::max();
  ring_by(next);
}

}  // namespace keelson::wire
