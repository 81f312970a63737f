#pragma once
#include "actors/manager/staffing.hpp"

#include <boost/asio/io_context.hpp>

#include <atomic>
#include <ctime>
#include <list>
#include <thread>

namespace keelson::detail {

/// The threads that run an `io_context`: one always, and others while there is work for them.
/// Its destructor waits for the context to run out of work.
class Crew {
 public:
  static constexpr std::chrono::milliseconds review_period{100};

  Crew(boost::asio::io_context& io, std::size_t most);

  /// Starts or ends threads to fit the load. One other thread calls it, about every period.
  void review();
  [[nodiscard]] std::size_t size() const;

 private:
  struct Extra {
    std::atomic<bool> gone = false;
    std::jthread thread;
  };
  void hire();
  void dismiss_one();

  boost::asio::io_context* io_;
  Staffing staffing_;
  TimePoint reviewed_ = std::chrono::steady_clock::now();
  std::clock_t cpu_at_review_ = std::clock();
  std::atomic<bool> probe_waits_ = false;
  std::atomic<bool> dismissal_waits_ = false;
  std::jthread first_;
  std::list<Extra> extras_;
};

}  // namespace keelson::detail
