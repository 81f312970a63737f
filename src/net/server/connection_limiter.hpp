#pragma once
#include <keelson/time.hpp>

#include <boost/intrusive/list.hpp>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <tuple>

namespace keelson::wire {

/// The clients of one port. When it runs out of connections or of memory for bodies, room is made
/// by dropping whichever has kept it waiting longest, so that slow clients cannot shut others out.
/// One whose request is being handled is never dropped. Any thread may use it.
class ConnectionLimiter {
 public:
  /// One client. It starts out being waited for.
  class Slot : public boost::intrusive::list_base_hook<> {
   public:
    /// The descriptor must outlive the seat. It is shut down if the client is dropped.
    Slot(ConnectionLimiter& limiter, int descriptor);
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot();

    void start_waiting() { waiting_since_ = std::chrono::steady_clock::now(); }
    void stop_waiting() { waiting_since_ = TimePoint::max(); }
    /// Says how large its request's body is so far. False if no room can be made for that.
    [[nodiscard]] bool hold(std::size_t body_bytes);
    void release_body() { std::ignore = hold(0); }

   private:
    friend class ConnectionLimiter;
    ConnectionLimiter& limiter_;
    int descriptor_;
    std::atomic<TimePoint> waiting_since_;
    std::atomic<std::size_t> held_bytes_ = 0;
    bool dropped_ = false;
  };

  ConnectionLimiter(Duration patience, std::size_t max_held_bytes)
      : patience_(patience), max_held_bytes_(max_held_bytes) {}

  /// Drops the slowest client, if it has run out of time. Says when to try again, if need be.
  Duration make_room();

 private:
  [[nodiscard]] Slot* slowest(std::size_t least_held_bytes);
  [[nodiscard]] Duration time_left(const Slot& slot) const;
  void drop(Slot& slot);

  Duration patience_;
  std::size_t max_held_bytes_;
  std::mutex mutex_;
  boost::intrusive::list<Slot> slots_;
  std::size_t held_bytes_ = 0;
};

}  // namespace keelson::wire
