#include "net/server/server_crowd.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace keelson::wire {

Crowd::Seat::Seat(Crowd& crowd, int descriptor)
    : crowd_(crowd), descriptor_(descriptor), waiting_since_(std::chrono::steady_clock::now()) {
  const std::scoped_lock lock{crowd_.mutex_};
  crowd_.seats_.push_back(*this);
}

Crowd::Seat::~Seat() {
  const std::scoped_lock lock{crowd_.mutex_};
  crowd_.held_bytes_ -= held_bytes_;
  crowd_.seats_.erase(crowd_.seats_.iterator_to(*this));
}

bool Crowd::Seat::hold(std::size_t body_bytes) {
  if (body_bytes == held_bytes_) return true;
  const std::scoped_lock lock{crowd_.mutex_};
  crowd_.held_bytes_ -= held_bytes_.exchange(0);
  if (dropped_) return false;
  while (crowd_.held_bytes_ + body_bytes > crowd_.max_held_bytes_) {
    Seat* const other = crowd_.slowest(1);
    if (other == nullptr || crowd_.time_left(*other) > Duration::zero()) return false;
    crowd_.drop(*other);
  }
  held_bytes_ = body_bytes;
  crowd_.held_bytes_ += body_bytes;
  return true;
}

Duration Crowd::make_room() {
  const std::scoped_lock lock{mutex_};
  Seat* const seat = slowest(0);
  if (seat != nullptr) {
    if (const Duration left = time_left(*seat); left > Duration::zero()) return left;
    drop(*seat);
  }
  return std::max<Duration>(patience_, std::chrono::milliseconds{1});
}

Crowd::Seat* Crowd::slowest(std::size_t least_held_bytes) {
  Seat* found = nullptr;
  TimePoint earliest = TimePoint::max();
  for (Seat& seat : seats_) {
    const TimePoint since = seat.waiting_since_;
    if (since >= earliest || seat.dropped_ || seat.held_bytes_ < least_held_bytes) continue;
    earliest = since;
    found = &seat;
  }
  return found;
}

Duration Crowd::time_left(const Seat& seat) const {
  const TimePoint now = std::chrono::steady_clock::now();
  return patience_ - (now - std::min(now, seat.waiting_since_.load()));
}

void Crowd::drop(Seat& seat) {
  seat.dropped_ = true;
  held_bytes_ -= seat.held_bytes_.exchange(0);
  ::shutdown(seat.descriptor_, SHUT_RDWR);
}

}  // namespace keelson::wire
