#include "actors/controller/dynamic_sources.hpp"

namespace keelson::detail {

std::shared_ptr<const void> DynamicSources::add(Source source, Ref<Subscription> hold) {
  const std::scoped_lock lock{mutex_};
  const std::size_t number = next_number_++;
  Added& added = added_[number];
  added.source = std::make_shared<const Source>(std::move(source));
  added.hold = std::move(hold);
  if (listener_for_) added.listener.emplace(added.source->informer, listener_for_(number));
  return {nullptr, [sources = weak_from_this(), number](const void* /*nothing*/) {
            if (const auto alive = sources.lock()) alive->remove(number);
          }};
}

void DynamicSources::remove(std::size_t number) {
  std::unique_lock lock{mutex_};
  // Its mapper may own another of these, so it is destroyed outside the lock.
  const auto removed = added_.extract(number);
  lock.unlock();
}

void DynamicSources::listen(ListenerFor listener_for) {
  const std::scoped_lock lock{mutex_};
  listener_for_ = std::move(listener_for);
  for (auto& [number, added] : added_) {
    added.listener.reset();
    if (listener_for_) added.listener.emplace(added.source->informer, listener_for_(number));
  }
}

Ref<Source> DynamicSources::find(std::size_t number) const {
  const std::scoped_lock lock{mutex_};
  const auto found = added_.find(number);
  return found == added_.end() ? nullptr : found->second.source;
}

std::vector<std::size_t> DynamicSources::numbers() const {
  const std::scoped_lock lock{mutex_};
  std::vector<std::size_t> all;
  all.reserve(added_.size());
  for (const auto& one : added_) all.push_back(one.first);
  return all;
}

Informers DynamicSources::informers() const {
  const std::scoped_lock lock{mutex_};
  Informers all;
  all.reserve(added_.size());
  for (const auto& one : added_) all.push_back(one.second.source->informer);
  return all;
}

}  // namespace keelson::detail
