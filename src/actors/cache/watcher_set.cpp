#include "actors/cache/watcher_set.hpp"

#include "actors/cache/catch_up.hpp"
#include "net/async/coroutine.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/this_coro.hpp>

namespace keelson::detail {
namespace {

namespace asio = boost::asio;

/// A quiet watcher has one coroutine, since there may be thousands. What else it needs runs only
/// while there is something to do.
class WatcherSet {
 public:
  WatcherSet(Informer& informer, WatcherMeans means, Executor strand)
      : informer_(&informer), means_(std::move(means)), strand_(std::move(strand)) {}

  Task<Result<void>> run() {
    Result<void> outcome;
    all_ended_.open();
    while (outcome && !failure_) {
      informer_->attention().close();
      if (informer_->take_partition_changes()) follow_partitions();
      for (const auto& [ns, member] : members_) {
        if (member->tended || !member->partition->needs_tending.exchange(false)) continue;
        member->tended = true;
        chores_.spawn(strand_, tend(member));
      }
      outcome = co_await informer_->attention().wait();
    }
    for (const auto& [ns, member] : members_) member->watcher.stop();
    chores_.cancel();
    const auto joined = co_await chores_.join();
    co_await wait_regardless(all_ended_);
    if (failure_) co_return *failure_;
    co_return joined ? outcome : joined;
  }

 private:
  struct Member {
    Member(Informer& informer, std::shared_ptr<Partition> own, const WatcherMeans& means,
           std::size_t& unanswered)
        : partition(std::move(own)), watcher(informer, *partition, means, unanswered) {}

    std::shared_ptr<Partition> partition;
    Watcher watcher;
    bool tended = false;
  };
  using Shared = std::shared_ptr<Member>;

  void follow_partitions() {
    auto former = std::exchange(members_, {});
    for (auto& partition : informer_->partitions()) {
      Shared& member = members_[partition->ns];
      const auto kept = former.find(partition->ns);
      if (kept != former.end() && kept->second->partition == partition) {
        member = std::move(former.extract(kept).mapped());
      } else {
        member = start(std::move(partition));
      }
    }
    for (const auto& [ns, member] : former) member->watcher.stop();
    informer_->check_synced();
  }

  Shared start(std::shared_ptr<Partition> partition) {
    auto member = std::make_shared<Member>(*informer_, std::move(partition), means_, unanswered_);
    ++running_;
    all_ended_.close();
    const auto ended = [this, member](const std::exception_ptr& thrown) {
      if (thrown) fail(error_from_exception(thrown));
      if (--running_ == 0) all_ended_.open();
    };
    asio::co_spawn(strand_, member->watcher.run(),
                   asio::bind_cancellation_slot(member->watcher.slot(), ended));
    return member;
  }

  void fail(Error error) {
    failure_ = std::move(error);
    informer_->attention().open();
  }

  Task<Result<void>> tend(Shared member) {
    Watcher& watcher = member->watcher;
    const auto gains = co_await watcher.follow_shards();
    if (gains && *gains) chores_.spawn(strand_, list_gained(member));
    auto outcome =
        co_await catch_up(informer_, member->partition.get(), &watcher, means_.client.get());
    member->tended = false;
    if (member->partition->needs_tending) informer_->attention().open();
    co_return outcome;
  }

  static Task<Result<void>> list_gained(Shared member) {
    co_return co_await member->watcher.list_gained();
  }

  Informer* informer_;
  WatcherMeans means_;
  std::size_t unanswered_ = 0;
  Executor strand_;
  std::map<std::string, Shared> members_;
  TaskGroup chores_;
  std::size_t running_ = 0;
  Gate all_ended_;
  std::optional<Error> failure_;
};

}  // namespace

Task<Result<void>> run_watchers(Informer* informer, WatcherMeans means) {
  WatcherSet set{*informer, std::move(means), co_await asio::this_coro::executor};
  co_return co_await set.run();
}

}  // namespace keelson::detail
