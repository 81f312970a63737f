#pragma once
#include <keelson/task.hpp>

#include <functional>
#include <memory>
#include <mutex>

namespace keelson::detail {

/// Threads for work that would block a strand. They start when they are first needed.
class OffloadPool {
 public:
  explicit OffloadPool(std::size_t threads);
  OffloadPool(const OffloadPool&) = delete;
  OffloadPool& operator=(const OffloadPool&) = delete;
  ~OffloadPool();

  /// Cancellation withdraws work that has not begun, and waits for work that has.
  [[nodiscard]] Task<Result<void>> run(std::function<void()> work);

 private:
  struct Threads;
  std::size_t threads_;
  std::once_flag started_;
  std::unique_ptr<Threads> pool_;
};

}  // namespace keelson::detail
