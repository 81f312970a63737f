#include "actors/cache/cache_state.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <stdexcept>

namespace keelson::detail {
namespace {

Watch confined(Watch what, const CacheOptions& options) {
  what.namespaces =
      what.namespaces.empty() ? options.namespaces : normalized_namespaces(what.namespaces);
  return what;
}

/// Keeps an informer that has been dropped until its watchers have ended.
Task<Result<void>> run_informer(std::shared_ptr<Informer> informer,
                                std::shared_ptr<ClientCore> client) {
  co_return co_await informer->run(std::move(client));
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
  what = confined(std::move(what), options);
  const auto found =
      std::ranges::find_if(declared, [&](const auto& one) { return one->serves(kind, what); });
  if (found != declared.end()) {
    (*found)->declare(what.pointers, what.indexes);
    return *found;
  }
  declared.push_back(std::make_shared<Informer>(std::move(kind), std::move(what)));
  list_again();
  return declared.back();
}

Ref<Subscription> CacheState::hold(Kind kind, Watch what) {
  what = confined(std::move(what), options);
  const auto fits = [&](const Informer& one) { return one.serves(kind, what) && one.picks(what); };
  const std::scoped_lock lock{mutex_};
  for (const auto& informer : declared) {
    if (fits(*informer)) return std::make_shared<const Subscription>(informer);
  }
  for (const Dynamic& one : dynamic_) {
    if (auto held = fits(*one.informer) ? one.hold.lock() : nullptr) return held;
  }

  const auto informer = std::make_shared<Informer>(std::move(kind), std::move(what), true);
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
    self->set_starter([&](const std::shared_ptr<Informer>& informer) {
      running.spawn(new_strand(executor), run_informer(informer, client));
    });
    const std::unique_ptr<CacheState, void (*)(CacheState*)> stop_starting{
        self.get(), [](CacheState* state) { state->set_starter(nullptr); }};
    co_return co_await Gate{}.wait();
  });
}

}  // namespace keelson::detail
