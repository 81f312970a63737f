#include <keelson/cache.hpp>
#include "actors/cache/cache_state.hpp"
#include "net/client/client_core.hpp"

namespace keelson {

EntryStore::EntryStore(std::shared_ptr<detail::Informer> informer)
    : informer_(std::move(informer)) {}

const Kind& EntryStore::kind() const { return informer_->kind(); }

Ref<Entry> EntryStore::entry(const Key& key) const { return informer_->find(key.ns, key.name); }

Result<std::vector<Ref<Entry>>> EntryStore::entries(const Query& query) const {
  if (auto checked = informer_->check(query); !checked) return checked.error();
  if (auto held = check_held(query.ns); !held) return held.error();
  auto found = informer_->select(query);
  detail::sort_by_key(found);
  return found;
}

Result<void> EntryStore::check_held(std::string_view ns) const {
  if (ns.empty() || informer_->shards() == 1 || informer_->holds(ns)) return {};
  return Error{Errc::not_leader, "this replica does not cache namespace " + std::string{ns}}.during(
      informer_->name());
}

WatchStatus EntryStore::status() const { return informer_->status(); }

Task<Result<void>> EntryStore::wait_for_sync() const { return informer_->synced().wait(); }

void EntryStore::observe(Observer observer) const { informer_->observe(std::move(observer)); }

void EntryStore::pass_over(const Entry& entry, const Error& error) const {
  informer_->log_undecodable(entry, error);
}

Cache::Cache(CacheOptions options) : state_(std::make_shared<detail::CacheState>()) {
  options.namespaces = detail::normalized_namespaces(std::move(options.namespaces));
  state_->options = std::move(options);
  state_->follow_selector();
}

Store<Object> Cache::watch(Kind kind, Watch what) {
  const bool shard_local = what.shard_local;
  auto informer = state_->informer_for(std::move(kind), std::move(what));
  // A store cannot ask the server for what it lacks.
  if (!shard_local) informer->keep_whole();
  if (!state_->is_shared(*informer)) state_->shared.emplace_back(informer);
  return Store<Object>{detail::CacheAccess::store(std::move(informer))};
}

DynamicWatch Cache::add_watch(Kind kind, Watch what) const {
  const auto hold = state_->hold(std::move(kind), std::move(what));
  return {detail::CacheAccess::store(hold->informer()), hold};
}

Task<Result<void>> Cache::run(Client client) const {
  state_->freeze();
  return state_->run(detail::ClientAccess::core(client));
}

std::vector<WatchStatus> Cache::status() const {
  std::vector<WatchStatus> all;
  for (const auto& informer : state_->all()) all.push_back(informer->status());
  return all;
}

}  // namespace keelson
