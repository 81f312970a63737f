#pragma once
#include "actors/cache/informer.hpp"

namespace keelson::detail {

/// A cache's informers at one moment. It is cheap to copy.
class InformerList {
 public:
  explicit InformerList(Informers informers = {})
      : informers_(std::make_shared<const Informers>(std::move(informers))) {}

  [[nodiscard]] auto begin() const { return informers_->begin(); }
  [[nodiscard]] auto end() const { return informers_->end(); }
  [[nodiscard]] const Informers& operator*() const { return *informers_; }

 private:
  Ref<Informers> informers_;
};

/// What the copies of a `Cache` share. Threads: one declares; once it is frozen, any may read.
/// Any may call `hold` and `all` at any time.
struct CacheState : std::enable_shared_from_this<CacheState> {
  CacheOptions options;
  Informers declared;
  /// On those made by `watch`, whose stores anyone may be reading. Loops hold the others.
  std::vector<Subscription> shared;
  std::vector<std::string> field_managers;  ///< Whose records of applies the entries keep.

  /// The informer for these objects, made if there is none. Throws once the cache is frozen.
  std::shared_ptr<Informer> informer_for(Kind kind, Watch what);
  /// A hold on an informer for these objects. If none that runs will do, it makes a dynamic one,
  /// which is dropped with its last hold.
  [[nodiscard]] Ref<Subscription> hold(Kind kind, Watch what);
  /// The declared ones, and then the dynamic ones.
  [[nodiscard]] InformerList all() const;
  [[nodiscard]] bool is_shared(const Informer& informer) const;
  /// The namespaces of a watch that names none, as they are now. Nothing: all.
  [[nodiscard]] std::optional<std::vector<std::string>> namespaces() const;
  /// Watches the Namespaces that the options select, if they do. Call it before anything else.
  void follow_selector();
  /// From here on, nothing more may be declared.
  void freeze();

  /// Runs each informer, those that are made later too, until it is cancelled.
  [[nodiscard]] Task<Result<void>> run(std::shared_ptr<ClientCore> client);

 private:
  struct Dynamic {
    std::shared_ptr<Informer> informer;
    std::weak_ptr<const Subscription> hold;
  };
  using Starter = std::function<void(const std::shared_ptr<Informer>&)>;

  void publish_selection();
  void set_starter(Starter starter);
  void forget(const std::shared_ptr<Informer>& informer);
  /// Under the mutex.
  void list_again();

  mutable std::mutex mutex_;
  bool frozen_ = false;
  std::vector<Dynamic> dynamic_;
  InformerList all_;
  Starter start_;  // Set while it runs.
  std::shared_ptr<Informer> selector_;
  std::optional<Subscription> selector_hold_;
  std::optional<std::set<std::string>> selected_;  // Once they have been listed.
};

/// The runtime's way into a `Cache` and its stores.
struct CacheAccess {
  [[nodiscard]] static CacheState& state(const Cache& cache) { return *cache.state_; }
  [[nodiscard]] static const std::shared_ptr<Informer>& informer(const EntryStore& store) {
    return store.informer_;
  }
  [[nodiscard]] static EntryStore store(std::shared_ptr<Informer> informer) {
    return EntryStore{std::move(informer)};
  }
};

/// Sorted, with no repeats, and empty for all.
[[nodiscard]] std::vector<std::string> normalized_namespaces(std::vector<std::string> namespaces);

}  // namespace keelson::detail
