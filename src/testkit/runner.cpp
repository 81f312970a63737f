#include <keelson/testkit/runner.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

namespace keelson::testkit {
namespace {

/// `join` hides a task's `cancelled`, which a test wants to see.
Task<Result<void>> join_and_report(TaskGroup group, std::shared_ptr<Result<void>> returned) {
  auto joined = co_await group.join();
  co_return joined ? *returned : joined;
}

}  // namespace

Background::Background(TaskGroup group, std::shared_future<Result<void>> outcome)
    : group_(std::move(group)), outcome_(std::move(outcome)) {}

Background& Background::operator=(Background&& other) noexcept {
  abandon();
  group_ = std::move(other.group_);
  outcome_ = std::move(other.outcome_);
  return *this;
}

Background::~Background() { abandon(); }

void Background::abandon() const noexcept {
  if (!outcome_.valid() || done()) return;
  cancel();
  if (outcome_.wait_for(patience) == std::future_status::ready) return;
  // Going on would destroy what the task still uses.
  (void)std::fputs("a background task ignored its cancellation\n", stderr);
  std::abort();
}

void Background::cancel() const { group_.cancel(); }

bool Background::done() const {
  return outcome_.wait_for(Duration::zero()) == std::future_status::ready;
}

Result<void> Background::join(Duration limit) const {
  if (outcome_.wait_for(limit) != std::future_status::ready) {
    cancel();
    throw std::runtime_error{"the task did not end within " + format_duration(limit)};
  }
  return outcome_.get();
}

Result<void> Background::stop() const {
  cancel();
  const auto outcome = join();
  return outcome.is(Errc::cancelled) ? Result<void>{} : outcome;
}

struct Runner::State {
  boost::asio::io_context context;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{
      context.get_executor()};
  std::vector<std::jthread> threads;
};

Runner::Runner(std::size_t threads) : state_(std::make_unique<State>()) {
  for (std::size_t i = 0; i < threads; ++i) {
    state_->threads.emplace_back([&context = state_->context] { context.run(); });
  }
}

Runner::~Runner() { state_->context.stop(); }

Executor Runner::executor() const { return state_->context.get_executor(); }

Background Runner::start(Task<Result<void>> task) const {
  return start(
      [held = std::make_shared<Task<Result<void>>>(std::move(task))] { return std::move(*held); });
}

Background Runner::start(std::function<Task<Result<void>>()> task) const {
  const Executor strand = new_strand(executor());
  const auto returned = std::make_shared<Result<void>>();
  TaskGroup group;
  group.spawn(strand, [task = std::move(task), returned]() -> Task<Result<void>> {
    *returned = co_await catch_cancellation(task());
    co_return *returned;
  });

  std::promise<Result<void>> outcome;
  Background background{group, outcome.get_future().share()};
  boost::asio::co_spawn(strand, join_and_report(group, returned),
                        [outcome = std::move(outcome)](const std::exception_ptr& thrown,
                                                       Result<void> result) mutable {
                          if (thrown) return outcome.set_exception(thrown);
                          outcome.set_value(std::move(result));
                        });
  return background;
}

}  // namespace keelson::testkit
