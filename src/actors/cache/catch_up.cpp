#include "actors/cache/catch_up.hpp"

#include "model/entry/protobuf_scanner.hpp"
#include "model/object/resource_version.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

/// How long a watcher that is behind may stand still.
constexpr std::chrono::seconds catch_up_patience{1};

/// Compares one watcher's table with the server. It lives on that watcher's strand.
class CatchUp {
 public:
  CatchUp(Informer& informer, Partition& partition, Watcher& watcher, const ClientCore& client)
      : informer_(&informer), partition_(&partition), watcher_(&watcher), client_(&client) {}

  Task<Result<void>> run() const {
    // A list that is under way asks for another look when it is complete.
    while (!watcher_->stopped() && !watcher_->lists() && !informer_->is_up_to_date(*partition_)) {
      Result<void> outcome = Error{Errc::disconnected, "the watch was broken"};
      if (!watcher_->in_doubt()) outcome = co_await check();
      if (outcome.is(Errc::cancelled)) co_return outcome;
      if (outcome || watcher_->lists()) continue;
      client_->options.log.info("listing again, to be sure that the cache is up to date",
                                {{"watch", informer_->name()}, {"why", outcome.error().text()}});
      watcher_->list_again();
    }
    co_return Result<void>{};
  }

 private:
  Task<Result<void>> check() const {
    const Moment began = this_moment();
    Result<void> outcome = Error{Errc::timed_out, "it was not checked"};
    // A large kind is usually a busy one, whose next change shows where the watch is.
    if (partition_->table.size() > informer_->tuning().page_size)
      outcome = co_await match_server(false);
    if (outcome.is(Errc::timed_out)) outcome = co_await match_server(true);
    if (outcome) informer_->report_up_to_date(*partition_, began);
    co_return outcome;
  }

  Task<Result<void>> match_server(bool whole) const {
    const auto summary = co_await summarize(whole);
    if (!summary) co_return summary.error();
    const std::shared_ptr<Clock>& clock = client_->options.clock;
    std::uint64_t version = partition_->version;
    for (TimePoint moved = clock->now();
         !summary->reached_by(partition_->version, partition_->table.size());) {
      if (std::exchange(version, partition_->version) != partition_->version) moved = clock->now();
      const Duration left = moved + catch_up_patience - clock->now();
      if (left <= Duration::zero()) co_return Error{Errc::timed_out, "the watch stays behind"};
      const Gate progress = informer_->next_progress();
      if (auto waited = co_await progress.wait_for(left, clock); waited.is(Errc::cancelled))
        co_return waited;
    }
    co_return Result<void>{};
  }

  Task<Result<ListSummary>> summarize(bool whole) const {
    ListOptions which = watcher_->selection();
    which.metadata_only = true;
    if (!whole) which.page_size = 1;
    ListSummary summary;
    std::size_t objects = 0;
    const auto note = [&](Frame item) {
      ++objects;
      summary.newest =
          std::max(summary.newest, version_number(resource_version_of(item)).value_or(0));
    };
    const auto version =
        co_await client_->list(informer_->resource(), std::move(which), note, !whole);
    if (!version) co_return version.error();
    summary.version = version_number(*version);
    if (whole) summary.objects = objects;
    co_return summary;
  }

  Informer* informer_;
  Partition* partition_;
  Watcher* watcher_;
  const ClientCore* client_;
};

}  // namespace

Task<Result<void>> catch_up(Informer* informer, Partition* partition, Watcher* watcher,
                            const ClientCore* client) {
  const CatchUp checker{*informer, *partition, *watcher, *client};
  co_return co_await checker.run();
}

Task<Result<void>> wait_for_shards(Informers informers, ShardMoments shards) {
  for (const auto& informer : informers) {
    for (Gate progress = informer->next_progress();
         informer->synced().is_open() && !informer->has_listed(shards);
         progress = informer->next_progress()) {
      if (auto waited = co_await progress.wait(); !waited) co_return waited;
    }
  }
  co_return Result<void>{};
}

Task<Result<void>> bring_up_to_date(Informers informers, Moment since) {
  std::erase_if(informers, [](const auto& informer) { return !informer->synced().is_open(); });
  for (const auto& informer : informers) informer->ask_to_catch_up(since);
  for (const auto& informer : informers) {
    for (Gate progress = informer->next_progress(); !informer->is_up_to_date(since);
         progress = informer->next_progress()) {
      if (auto waited = co_await progress.wait(); !waited) co_return waited;
    }
  }
  co_return Result<void>{};
}

}  // namespace keelson::detail
