#include "actors/cache/cache_state.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <stdexcept>

namespace keelson::detail {
namespace {

bool is_selecting(const Watch& what, const CacheOptions& options) {
  return what.namespaces.empty() && !options.namespace_selector.empty();
}

Watch confined(Watch what, const CacheOptions& options) {
  what.namespaces =
      what.namespaces.empty() ? options.namespaces : normalized_namespaces(what.namespaces);
  return what;
}

/// Keeps an informer that has been dropped until its watchers have ended.
Task<Result<void>> run_informer(std::shared_ptr<Informer> informer, WatcherMeans means) {
  co_return co_await informer->run(std::move(means));
}

}  // namespace

std::vector<std::string> normalized_namespaces(std::vector<std::string> namespaces) {
  std::ranges::sort(namespaces);
  namespaces.erase(std::ranges::unique(namespaces).begin(), namespaces.end());
  if (!namespaces.empty() && namespaces.front().empty()) namespaces.clear();
  return namespaces;
}

std::shared_ptr<Informer> CacheState::informer_for(Kind kind, Watch what) {
  const std::scoped_lock lock{mutex_};
  if (frozen_) throw std::logic_error{"a watch of " + kind.text() + " was declared after run()"};
  const bool selecting = is_selecting(what, options);
  what = confined(std::move(what), options);
  const auto found = std::ranges::find_if(
      declared, [&](const auto& one) { return one->serves(kind, what, selecting); });
  if (found != declared.end()) {
    (*found)->declare(what.pointers, what.indexes);
    return *found;
  }
  declared.push_back(std::make_shared<Informer>(std::move(kind), std::move(what),
                                                InformerOrigin{.selecting = selecting}));
  list_again();
  return declared.back();
}

Ref<Subscription> CacheState::hold(Kind kind, Watch what) {
  const bool selecting = is_selecting(what, options);
  what = confined(std::move(what), options);
  const auto fits = [&](const Informer& one) {
    return one.serves(kind, what, selecting) && one.picks(what) && one.shards() == 1;
  };
  const std::scoped_lock lock{mutex_};
  for (const auto& informer : declared) {
    if (!fits(*informer)) continue;
    if (!frozen_) informer->keep_whole();
    return std::make_shared<const Subscription>(informer);
  }
  for (const Dynamic& one : dynamic_) {
    if (auto held = fits(*one.informer) ? one.hold.lock() : nullptr) return held;
  }

  const auto informer =
      std::make_shared<Informer>(std::move(kind), std::move(what), InformerOrigin{true, selecting});
  if (selecting && selected_) informer->select_namespaces(*selected_);
  Ref<Subscription> held{new Subscription{informer},
                         [cache = weak_from_this()](Subscription* last) {
                           const std::unique_ptr<Subscription> ending{last};
                           if (const auto alive = cache.lock()) alive->forget(last->informer());
                         }};
  dynamic_.push_back({informer, held});
  list_again();
  if (frozen_) informer->freeze(options.tuning, field_managers);
  if (start_) start_(informer);
  return held;
}

void CacheState::follow_selector() {
  if (options.namespace_selector.empty()) return;
  selector_ = std::make_shared<Informer>(
      Kind{"v1", "Namespace"}, Watch{.labels = options.namespace_selector, .metadata_only = true});
  selector_->observe({.quiet = [this] { publish_selection(); }});
  declared.push_back(selector_);
  selector_hold_.emplace(selector_);
  list_again();
}

void CacheState::publish_selection() {
  if (!selector_->synced().is_open()) return;
  std::set<std::string> names;
  for (const Ref<Entry>& entry : selector_->select({})) names.emplace(entry->name());
  const std::scoped_lock lock{mutex_};
  if (selected_ == names) return;
  selected_ = std::move(names);
  for (const auto& informer : all_) {
    if (informer->selecting()) informer->select_namespaces(*selected_);
  }
}

std::optional<std::vector<std::string>> CacheState::namespaces() const {
  const std::vector<std::string>& named = options.namespaces;
  if (!selector_) return named.empty() ? std::nullopt : std::optional{named};
  std::vector<std::string> chosen;
  const std::scoped_lock lock{mutex_};
  for (const std::string& ns : selected_.value_or(std::set<std::string>{})) {
    if (named.empty() || std::ranges::binary_search(named, ns)) chosen.push_back(ns);
  }
  return chosen;
}

void CacheState::forget(const std::shared_ptr<Informer>& informer) {
  informer->drop();
  const std::scoped_lock lock{mutex_};
  std::erase_if(dynamic_, [&](const Dynamic& one) { return one.informer == informer; });
  list_again();
}

void CacheState::list_again() {
  Informers informers = declared;
  for (const Dynamic& one : dynamic_) informers.push_back(one.informer);
  all_ = InformerList{std::move(informers)};
}

InformerList CacheState::all() const {
  const std::scoped_lock lock{mutex_};
  return all_;
}

bool CacheState::is_shared(const Informer& informer) const {
  return std::ranges::any_of(
      shared, [&](const Subscription& held) { return held.informer().get() == &informer; });
}

void CacheState::freeze() {
  const std::scoped_lock lock{mutex_};
  frozen_ = true;
  for (const auto& informer : all_) informer->freeze(options.tuning, field_managers);
}

void CacheState::set_starter(Starter starter) {
  const std::scoped_lock lock{mutex_};
  start_ = std::move(starter);
  if (start_) std::ranges::for_each(all_, start_);
}

Task<Result<void>> CacheState::run(std::shared_ptr<ClientCore> client) {
  return with_tasks([self = shared_from_this(), client](TaskGroup running) -> Task<Result<void>> {
    const Executor executor = co_await boost::asio::this_coro::executor;
    const Rate& rate = self->options.tuning.start_rate;
    const WatcherMeans means{client, RateLimiter{rate.per_second, rate.burst}};
    self->set_starter([&](const std::shared_ptr<Informer>& informer) {
      running.spawn(new_strand(executor), run_informer(informer, means));
    });
    const std::unique_ptr<CacheState, void (*)(CacheState*)> stop_starting{
        self.get(), [](CacheState* state) { state->set_starter(nullptr); }};
    co_return co_await Gate{}.wait();
  });
}

}  // namespace keelson::detail
