#include <keelson/cache.hpp>
#include "actors/cache/cache_state.hpp"
#include "actors/cache/catch_up.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <stdexcept>

namespace keelson {
namespace {

Task<Result<void>> run_watchers(std::shared_ptr<detail::CacheState> state, Client client) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  if (state->informers.empty()) co_return co_await Gate{}.wait();
  const detail::WatcherSetup setup{detail::ClientAccess::core(client), state->options.tuning,
                                   state->field_managers};
  const TaskGroup watchers;
  for (const auto& informer : state->informers) {
    const Executor strand = new_strand(executor);
    for (detail::Partition& partition : informer->partitions()) {
      watchers.spawn(strand, run_checked_watcher(informer.get(), &partition, setup));
    }
  }
  co_return co_await watchers.join();
}

}  // namespace

void detail::CacheState::freeze() {
  started = true;
  for (const auto& informer : informers) informer->freeze();
}

EntryStore::EntryStore(std::shared_ptr<detail::Informer> informer)
    : informer_(std::move(informer)) {}

const Kind& EntryStore::kind() const { return informer_->kind(); }

Ref<Entry> EntryStore::entry(const Key& key) const {
  return informer_->table().find(key.ns, key.name);
}

Result<std::vector<Ref<Entry>>> EntryStore::entries(const Query& query) const {
  if (auto checked = informer_->check(query); !checked) return checked.error();
  auto found = informer_->table().select(query);
  detail::sort_by_key(found);
  return found;
}

WatchStatus EntryStore::status() const { return informer_->status(); }

Task<Result<void>> EntryStore::wait_for_sync() const { return informer_->synced().wait(); }

void EntryStore::observe(Observer observer) const { informer_->observe(std::move(observer)); }

Cache::Cache(CacheOptions options) : state_(std::make_shared<detail::CacheState>()) {
  state_->options = std::move(options);
}

Store<Object> Cache::watch(Kind kind, Watch what) {
  if (state_->started)
    throw std::logic_error{"a watch of " + kind.text() + " was declared after run()"};
  auto& namespaces = what.namespaces;
  if (namespaces.empty()) namespaces = state_->options.namespaces;
  std::ranges::sort(namespaces);
  namespaces.erase(std::ranges::unique(namespaces).begin(), namespaces.end());
  if (!namespaces.empty() && namespaces.front().empty()) namespaces.clear();

  auto& informers = state_->informers;
  auto shared =
      std::ranges::find_if(informers, [&](const auto& one) { return one->serves(kind, what); });
  if (shared == informers.end()) {
    shared = informers.insert(shared,
                              std::make_shared<detail::Informer>(std::move(kind), std::move(what)));
  } else {
    (*shared)->declare(what.pointers, what.indexes);
  }
  return Store<Object>{detail::CacheAccess::store(*shared)};
}

Task<Result<void>> Cache::run(Client client) const {
  state_->freeze();
  return run_watchers(state_, std::move(client));
}

std::vector<WatchStatus> Cache::status() const {
  std::vector<WatchStatus> all;
  all.reserve(state_->informers.size());
  for (const auto& informer : state_->informers) all.push_back(informer->status());
  return all;
}

}  // namespace keelson
