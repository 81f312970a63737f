#pragma once
#include "actors/controller/routing.hpp"

#include <map>
#include <mutex>

namespace keelson::detail {

/// The sources that a loop gains and loses while it runs. Threads: any.
class DynamicSources : public std::enable_shared_from_this<DynamicSources> {
 public:
  /// Their numbers start here, above those of the declared sources.
  static constexpr std::size_t first_number = std::size_t{1} << 16U;
  using ListenerFor = std::function<Listener(std::size_t number)>;

  /// The source stays until the result is destroyed. `hold` keeps its informer running.
  [[nodiscard]] std::shared_ptr<const void> add(Source source, Ref<Subscription> hold);
  /// Has each, now and later, heard by the listener made for it. Null ends that.
  void listen(ListenerFor listener_for);

  /// Null if it has gone.
  [[nodiscard]] Ref<Source> find(std::size_t number) const;
  [[nodiscard]] std::vector<std::size_t> numbers() const;
  [[nodiscard]] Informers informers() const;

 private:
  struct Added {
    Ref<Source> source;
    Ref<Subscription> hold;
    std::optional<Subscription> listener;
  };
  void remove(std::size_t number);

  mutable std::mutex mutex_;
  std::map<std::size_t, Added> added_;
  std::size_t next_number_ = first_number;
  ListenerFor listener_for_;
};

}  // namespace keelson::detail
