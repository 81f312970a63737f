#include "net/server/connection_limiter.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace keelson::wire {

ConnectionLimiter::Slot::Slot(ConnectionLimiter& limiter, int descriptor)
    : limiter_(limiter), descriptor_(descriptor), waiting_since_(std::chrono::steady_clock::now()) {
  const std::scoped_lock lock{limiter_.mutex_};
  limiter_.slots_.push_back(*this);
}

ConnectionLimiter::Slot::~Slot() {
  const std::scoped_lock lock{limiter_.mutex_};
  limiter_.held_bytes_ -= held_bytes_;
  limiter_.slots_.erase(limiter_.slots_.iterator_to(*this));
}

bool ConnectionLimiter::Slot::hold(std::size_t body_bytes) {
  if (body_bytes == held_bytes_) return true;
  const std::scoped_lock lock{limiter_.mutex_};
  limiter_.held_bytes_ -= held_bytes_.exchange(0);
  if (dropped_) return false;
  while (limiter_.held_bytes_ + body_bytes > limiter_.max_held_bytes_) {
    Slot* const other = limiter_.slowest(1);
    if (other == nullptr || limiter_.time_left(*other) > Duration::zero()) return false;
    limiter_.drop(*other);
  }
  held_bytes_ = body_bytes;
  limiter_.held_bytes_ += body_bytes;
  return true;
}

Duration ConnectionLimiter::make_room() {
  const std::scoped_lock lock{mutex_};
  Slot* const slot = slowest(0);
  if (slot != nullptr) {
    if (const Duration left = time_left(*slot); left > Duration::zero()) return left;
    drop(*slot);
  }
  return std::max<Duration>(patience_, std::chrono::milliseconds{1});
}

ConnectionLimiter::Slot* ConnectionLimiter::slowest(std::size_t least_held_bytes) {
  Slot* found = nullptr;
  TimePoint earliest = TimePoint::max();
  for (Slot& slot : slots_) {
    const TimePoint since = slot.waiting_since_;
    if (since >= earliest || slot.dropped_ || slot.held_bytes_ < least_held_bytes) continue;
    earliest = since;
    found = &slot;
  }
  return found;
}

Duration ConnectionLimiter::time_left(const Slot& slot) const {
  const TimePoint now = std::chrono::steady_clock::now();
  return patience_ - (now - std::min(now, slot.waiting_since_.load()));
}

void ConnectionLimiter::drop(Slot& slot) {
  slot.dropped_ = true;
  held_bytes_ -= slot.held_bytes_.exchange(0);
  ::shutdown(slot.descriptor_, SHUT_RDWR);
}

}  // namespace keelson::wire
