#include <keelson/detail/time_slice.hpp>
#include "actors/cache/catch_up.hpp"
#include "actors/cache/entry_table.hpp"
#include "actors/controller/control_loop.hpp"
#include "net/async/coroutine.hpp"

#include <algorithm>
#include <numeric>

/// \file
/// What a control loop does as its replica gains and loses shards.

namespace keelson::detail {

bool ControlLoop::crosses_namespaces(const Source& source) const {
  if (source.role != Source::Role::owned)
    return source.role == Source::Role::mapped && !source.shard_local;
  const Ref<Resource> owners = plan_.primary() != nullptr ? plan_.primary()->resource() : nullptr;
  return !owners || !owners->namespaced;
}

std::vector<Query> ControlLoop::backlog_of(const Source& source, ShardSet shards) const {
  const Sharding& sharding = loop_->runtime->election->sharding;
  const auto namespaces = source.informer->namespaces();
  if (sharding.by == ShardBy::key || namespaces.empty()) return {Query{}};
  std::vector<Query> parts;
  for (const auto& [ns, objects] : namespaces) {
    if (crosses_namespaces(source) || shards[shard_of_namespace(ns, sharding.count)])
      parts.push_back({.ns = ns});
  }
  return parts;
}

void ControlLoop::reshard() {
  const ShardSet before = share_.working();
  if (Terms begun = share_.update(loop_->runtime->election->terms()); !begun.empty())
    taking_on_.spawn(strand_, take_on(std::move(begun)));
  // These shards can wait for their reconciles no longer.
  cancel_if([](const Worker& worker) { return worker.term && worker.term->cancelled(); });
  if (share_.working() == before) return;

  const std::scoped_lock lock{queue_state_->mutex};
  queue_state_->shards = share_.working();
  queue_state_->queue.drop_if([this](const WorkQueue::Item& item) {
    if (share_.is_in(*item.key, queue_state_->shards)) return false;
    set_aside(item);
    return true;
  });
}

void ControlLoop::set_aside(const WorkQueue::Item& item) {
  // An object's key comes back with the cache's backlog, but nothing else would recall any other.
  if (!has_object(*item.key)) share_.park(*item.key, item.cause);
}

Task<Result<void>> ControlLoop::take_on(Terms terms) {
  const Moment since = std::ranges::max(terms, {}, &Term::began)->began();
  if (auto fresh = co_await bring_up_to_date(loop_->view.relied_on(), since); !fresh)
    co_return fresh;
  const ShardMoments began = beginnings_of(terms, loop_->runtime->election->sharding.count);
  if (auto listed = co_await wait_for_shards(loop_->view.relied_on(), began); !listed)
    co_return listed;

  const ShardSet started = share_.start(terms);
  {
    const std::scoped_lock lock{queue_state_->mutex};
    queue_state_->shards = share_.working();
  }
  for (const auto& [key, cause] : share_.unpark(started)) add(key, Priority::fresh, cause);
  dispatch();
  TimeSlice slice = TimeSlice::in_background();
  std::vector<std::size_t> sources(plan_.sources.size());
  std::iota(sources.begin(), sources.end(), std::size_t{0});
  std::ranges::copy(dynamic_->numbers(), std::back_inserter(sources));
  for (const std::size_t source : sources) {
    const Ref<Source> held = source_numbered(source);
    if (!held || held->role == Source::Role::read) continue;
    for (const Query& part : backlog_of(*held, started)) {
      std::vector<Ref<Entry>> entries = held->informer->select(part);
      // A namespace's index is in the order of addresses, which no simulation could replay.
      if (!part.ns.empty()) sort_by_key(entries);
      for (Ref<Entry>& entry : entries) {
        route({source, {.after = std::move(entry), .initial = true}}, started);
        dispatch();
        if (!slice.spent()) continue;
        if (auto resumed = co_await give_way(); !resumed) co_return resumed;
        slice.restart();
      }
    }
  }
  co_return Result<void>{};
}

}  // namespace keelson::detail
