#include <keelson/detail/time_slice.hpp>
#include "actors/cache/watcher.hpp"
#include "model/object/resource_version.hpp"
#include "net/async/coroutine.hpp"

#include <boost/asio/this_coro.hpp>

/// \file
/// How a watcher keeps to the shards that its replica holds.

namespace keelson::detail {

void Watcher::prepare_shards() {
  const bool divided = informer_->shards() > 1 && resource_->namespaced;
  if (divided != shards_.divides())
    shards_ = divided ? ShardFilter{informer_->shards()} : ShardFilter{};
  if (!divided) return;
  if (in_doubt() && shards_.is_ahead_of(version()) && !plan_.lists()) plan_.diverged();
  if (!plan_.lists()) return;
  shards_.gaining.reset();
  if (gain_) gain_->cancel();
  staged_.shards = informer_->shards_of(*partition_).wanted;
}

NamespaceFilter Watcher::filter_for(const Stream* stream) const {
  if (!shards_.divides()) return nullptr;
  return [this, stream](std::string_view ns) {
    if (stream == nullptr || stream->progress.listing) return shards_.is_in(ns, staged_.shards);
    return informer_->tells_other_shards() || shards_.is_in(ns, shards_.kept | shards_.gaining);
  };
}

bool Watcher::diverts(const Scan& scan) {
  if (!shards_.divides()) return false;
  const auto action = shards_.for_event(scan.ns, version_number(scan.resource_version).value_or(0));
  if (action == ShardFilter::Action::store && !scan.unwanted) return false;
  plan_.advanced(scan.resource_version, scan.uid);
  partition_->version = version();
  informer_->count_event();
  const bool told = informer_->tells_other_shards();
  if (scan.unwanted || (action == ShardFilter::Action::pass_over && !told)) return true;
  const HeldBack event{make_entry(scan), scan.event == EventKind::deleted};
  if (event.entry && action == ShardFilter::Action::hold_back)
    held_back_[event.entry->key()] = event;
  if (event.entry && told) informer_->tell_of_other_shard(event.entry, event.deleted);
  return true;
}

Task<Result<bool>> Watcher::follow_shards() {
  if (!shards_.divides()) co_return false;
  const auto [wanted, listed] = informer_->shards_of(*partition_);
  staged_.shards &= wanted;
  shards_.kept &= listed;
  shards_.gaining &= wanted;
  if (gain_ && shards_.gaining.none()) gain_->cancel();
  if (auto forgotten = co_await forget_lost(); !forgotten) co_return forgotten.error();

  const ShardSet lacking = wanted & ~shards_.kept;
  if (lacking.none() || partition_->needs_tending || gain_ || lists() || stopped_) co_return false;
  shards_.gaining = lacking;
  gain_.emplace();
  co_return true;
}

Task<Result<void>> Watcher::forget_lost() {
  TimeSlice slice = TimeSlice::in_background();
  for (const auto& counted : partition_->table.namespaces()) {
    const std::string& ns = counted.first;
    const auto is_lost = [&] { return !shards_.is_in(ns, shards_.kept | shards_.gaining); };
    std::vector<Ref<Entry>> entries;
    if (is_lost()) partition_->table.gather({.ns = ns}, 0, entries);
    for (; !entries.empty() && is_lost(); entries.pop_back()) {
      partition_->table.erase(ns, entries.back()->name());
      if (!slice.spent()) continue;
      if (auto resumed = co_await give_way(); !resumed) co_return resumed;
      slice.restart();
    }
  }
  co_return Result<void>{};
}

Task<Result<std::string>> Watcher::list_into_table() {
  if (in_doubt()) co_return Error{Errc::disconnected, "the watch was broken"};
  if (!partition_->ns.empty()) {
    if (auto allowed = co_await starts_.acquire(); !allowed) co_return allowed.error();
  }
  const NamespaceFilter gained = [this](std::string_view ns) {
    return shards_.is_in(ns, shards_.gaining);
  };
  const auto store = [&](Frame frame) {
    const Scan& scan = builder_->scan_object(frame, gained);
    if (scan.unwanted || !gained(scan.ns)) return;
    if (Ref<Entry> entry = make_entry(scan)) informer_->add_listed(*partition_, std::move(entry));
  };
  co_return co_await client_->list(resource_, selection(), store, false, gained);
}

Task<Result<void>> Watcher::list_gained() {
  const Moment began = this_moment();
  Result<std::string> listed = cancelled_error();
  const TaskGroup listing = gain_.value();
  listing.spawn(co_await boost::asio::this_coro::executor, [&]() -> Task<Result<void>> {
    listed = co_await list_into_table();
    co_return Result<void>{};
  });
  auto ended = co_await listing.join();
  if (ended && shards_.gaining.any() && !lists() && !stopped_) {
    if (const auto at = listed ? version_number(*listed) : std::nullopt; at && version() > 0) {
      complete_gain(*at, began);
    } else {
      log_.info(
          "listing everything again, for the shards that were gained",
          {{"why", listed ? "the server's versions are not numbers" : listed.error().text()}});
      list_again();
    }
  }
  shards_.gaining.reset();
  held_back_.clear();
  gain_.reset();
  informer_->ask_to_tend(*partition_);
  co_return ended;
}

void Watcher::complete_gain(std::uint64_t list_version, Moment began) {
  const ShardSet gained = shards_.gaining;
  for (auto& [key, event] : held_back_) {
    if (shards_.is_in(key.ns, gained) &&
        version_number(event.entry->resource_version()) > list_version)
      informer_->apply(*partition_, std::move(event.entry), event.deleted, version());
  }
  shards_.gained(list_version);
  informer_->report_listed(*partition_, gained, began);
  informer_->tell_quiet();
}

}  // namespace keelson::detail
