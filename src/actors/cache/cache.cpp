#include <keelson/cache.hpp>
#include "actors/cache/cache_state.hpp"
#include "net/client/client_core.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <stdexcept>

namespace keelson {
namespace {

Task<Result<void>> run_informers(std::shared_ptr<detail::CacheState> state, Client client) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  if (state->informers.empty()) co_return co_await Gate{}.wait();
  const TaskGroup running;
  for (const auto& informer : state->informers)
    running.spawn(new_strand(executor), informer->run(detail::ClientAccess::core(client)));
  co_return co_await running.join();
}

/// Sorted, with no repeats, and empty for all.
std::vector<std::string> normalized(std::vector<std::string> namespaces) {
  std::ranges::sort(namespaces);
  namespaces.erase(std::ranges::unique(namespaces).begin(), namespaces.end());
  if (!namespaces.empty() && namespaces.front().empty()) namespaces.clear();
  return namespaces;
}

}  // namespace

namespace detail {

std::shared_ptr<Informer> CacheState::informer_for(Kind kind, Watch what) {
  if (started) throw std::logic_error{"a watch of " + kind.text() + " was declared after run()"};
  what.namespaces = what.namespaces.empty() ? options.namespaces : normalized(what.namespaces);
  const auto found =
      std::ranges::find_if(informers, [&](const auto& one) { return one->serves(kind, what); });
  if (found == informers.end())
    return informers.emplace_back(std::make_shared<Informer>(std::move(kind), std::move(what)));
  (*found)->declare(what.pointers, what.indexes);
  return *found;
}

bool CacheState::is_shared(const Informer& informer) const {
  return std::ranges::any_of(
      shared, [&](const Subscription& held) { return held.informer().get() == &informer; });
}

void CacheState::freeze() {
  started = true;
  for (const auto& informer : informers) informer->freeze(options.tuning, field_managers);
}

}  // namespace detail

EntryStore::EntryStore(std::shared_ptr<detail::Informer> informer)
    : informer_(std::move(informer)) {}

const Kind& EntryStore::kind() const { return informer_->kind(); }

Ref<Entry> EntryStore::entry(const Key& key) const { return informer_->find(key.ns, key.name); }

Result<std::vector<Ref<Entry>>> EntryStore::entries(const Query& query) const {
  if (auto checked = informer_->check(query); !checked) return checked.error();
  auto found = informer_->select(query);
  detail::sort_by_key(found);
  return found;
}

WatchStatus EntryStore::status() const { return informer_->status(); }

Task<Result<void>> EntryStore::wait_for_sync() const { return informer_->synced().wait(); }

void EntryStore::observe(Observer observer) const { informer_->observe(std::move(observer)); }

void EntryStore::pass_over(const Entry& entry, const Error& error) const {
  informer_->log_undecodable(entry, error);
}

Cache::Cache(CacheOptions options) : state_(std::make_shared<detail::CacheState>()) {
  options.namespaces = normalized(std::move(options.namespaces));
  state_->options = std::move(options);
}

Store<Object> Cache::watch(Kind kind, Watch what) {
  auto informer = state_->informer_for(std::move(kind), std::move(what));
  if (!state_->is_shared(*informer)) state_->shared.emplace_back(informer);
  return Store<Object>{detail::CacheAccess::store(std::move(informer))};
}

Task<Result<void>> Cache::run(Client client) const {
  state_->freeze();
  return run_informers(state_, std::move(client));
}

std::vector<WatchStatus> Cache::status() const {
  std::vector<WatchStatus> all;
  all.reserve(state_->informers.size());
  for (const auto& informer : state_->informers) all.push_back(informer->status());
  return all;
}

}  // namespace keelson
