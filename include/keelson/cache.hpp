#pragma once
#include <keelson/client.hpp>
#include <keelson/entry.hpp>
#include <keelson/selector.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson {
namespace detail {
class Informer;
struct CacheState;
struct CacheAccess;
}  // namespace detail

/// Which objects of a kind to keep. Watches that differ only in their pointers are shared.
struct Watch {
  std::vector<std::string> namespaces;  ///< Empty: the cache's own, and by default all.
  std::string labels;                   ///< A label selector, as kubectl takes it.
  std::string fields;                   ///< A field selector, likewise.
  bool metadata_only = false;
  /// JSON pointers, such as "/spec/nodeName", whose values `Entry::field` gives without decoding.
  std::vector<std::string> pointers;
  /// The same, and `Query::field` also finds objects by them without a scan.
  std::vector<std::string> indexes;
  /// While the cluster does not serve the kind, it has no objects and holds nothing up.
  bool optional = false;
  /// For `ShardBy::ns`: a promise that only the namespaces of the held shards matter. A mapper then
  /// hears of no others, and a `Store` holds no others.
  bool shard_local = false;
};

struct FieldMatch {
  std::string pointer;  ///< One of the watch's `indexes` or `pointers`.
  std::string value;
};

/// Chooses among cached objects. Every member that is set must match.
struct Query {
  std::string ns;
  LabelSelector labels;
  std::optional<FieldMatch> field;
  std::string owner_uid;
};

enum class WatchPhase : std::uint8_t {
  listing,   ///< Fetching the objects, for the first time or again.
  watching,  ///< Following changes.
  retrying,  ///< The last attempt failed; the cache keeps what it had.
  absent,    ///< The cluster does not serve the kind.
};
BOOST_DESCRIBE_ENUM(WatchPhase, listing, watching, retrying, absent)

struct WatchStatus {
  std::string name;  ///< The kind and its selectors: "Pod (app=web)".
  WatchPhase phase = WatchPhase::listing;
  bool synced = false;  ///< It has held a complete set of objects.
  std::size_t objects = 0;
  std::size_t bytes = 0;  ///< Theirs, and those of a list under way.
  std::uint64_t events = 0;
  std::uint64_t relists = 0;
  std::uint64_t errors = 0;
  double seconds_since_contact = 0;
  std::optional<Errc> failure;  ///< Why the last attempt failed, until one succeeds.
  std::string failure_text;
  /// Its lists keep failing: since the start, or because the right to list has been taken away.
  bool refused = false;
  /// Its first list needs a conversion webhook that does not answer yet.
  bool awaits_conversion = false;
  bool optional = false;  ///< As in its `Watch`.
  bool dynamic = false;   ///< It was made by `add_watch`, and has no part in readiness.
};

/// Hears of a store's changes, after they are visible in it. It is called on the watcher's strand,
/// where the stream is not being read meanwhile: hand the news to a `Mailbox` and return. What it
/// throws is logged, and the watch goes on.
struct Observer {
  std::function<void(const Change&)> changed;
  /// The first list is complete and all its changes have been told. Called once.
  std::function<void()> synced;
  /// The status's phase or failure changed.
  std::function<void(const WatchStatus&)> status;
  /// All that has arrived so far has been told.
  std::function<void()> quiet;
};

/// The cached objects of one watch, undecoded. It is a cheap shared handle that any thread may
/// read. Reads give what the cache holds now; inside a reconcile, read through the `Context`, which
/// also waits for that key's own writes.
class EntryStore {
 public:
  [[nodiscard]] const Kind& kind() const;
  /// Null if there is no such object.
  [[nodiscard]] Ref<Entry> entry(const Key& key) const;
  /// In key order. Errors: `bad_input` for a field that the watch did not declare; `not_leader`
  /// for a namespace that a `shard_local` watch leaves to another replica.
  [[nodiscard]] Result<std::vector<Ref<Entry>>> entries(const Query& query = {}) const;
  [[nodiscard]] WatchStatus status() const;
  /// Waits for the first complete list. Errors: `cancelled`.
  [[nodiscard]] Task<Result<void>> wait_for_sync() const;
  /// Call this before the cache runs.
  void observe(Observer observer) const;

 protected:
  [[nodiscard]] Result<void> check_held(std::string_view ns) const;
  void pass_over(const Entry& entry, const Error& error) const;

 private:
  friend struct detail::CacheAccess;
  explicit EntryStore(std::shared_ptr<detail::Informer> informer);
  std::shared_ptr<detail::Informer> informer_;
};

namespace detail {
template <class T>
Result<Ref<T>> decode_entry(const Ref<Entry>& entry) {
  if constexpr (std::same_as<T, Entry>) {
    return entry;
  } else {
    if (!entry) return Ref<T>{};
    return entry->as_shared<T>();
  }
}

/// Leaves out those that do not decode, and tells `pass_over` of each.
template <class T>
Result<std::vector<Ref<T>>> decode_entries(const Result<std::vector<Ref<Entry>>>& entries,
                                           const auto& pass_over) {
  if (!entries) return entries.error();
  std::vector<Ref<T>> objects;
  objects.reserve(entries->size());
  for (const Ref<Entry>& entry : *entries) {
    auto object = decode_entry<T>(entry);
    if (object) {
      objects.push_back(std::move(*object));
    } else {
      pass_over(*entry, object.error());
    }
  }
  return objects;
}
}  // namespace detail

/// An `EntryStore` whose objects are read as `T`.
template <class T>
class Store : public EntryStore {
 public:
  explicit Store(EntryStore entries) : EntryStore(std::move(entries)) {}

  /// Null if there is no such object. Errors: `malformed`; `not_leader`, as for `entries`.
  [[nodiscard]] Result<Ref<T>> find(const Key& key) const {
    if (auto held = check_held(key.ns); !held) return held.error();
    return detail::decode_entry<T>(entry(key));
  }
  /// One that does not decode is logged and left out; `entries` still has it. Errors: as there.
  [[nodiscard]] Result<std::vector<Ref<T>>> list(const Query& query = {}) const {
    return detail::decode_entries<T>(
        entries(query), [this](const Entry& bad, const Error& error) { pass_over(bad, error); });
  }
};

/// A watch that may begin and end while its cache runs. It runs until this is destroyed, unless
/// something else shares it. Its objects are then forgotten, and never told of as deleted.
class [[nodiscard]] DynamicWatch {
 public:
  DynamicWatch(EntryStore store, std::shared_ptr<const void> hold)
      : store_(std::move(store)), hold_(std::move(hold)) {}
  DynamicWatch(DynamicWatch&&) = default;
  DynamicWatch& operator=(DynamicWatch&&) = default;
  ~DynamicWatch() = default;

  /// It is of use only while the watch runs, and takes no `observe`.
  template <class T = Object>
  [[nodiscard]] Store<T> store() const {
    return Store<T>{store_};
  }

 private:
  EntryStore store_;
  std::shared_ptr<const void> hold_;
};

/// How watchers talk to the server. The defaults suit every cluster we know of.
struct WatchTuning {
  /// Try a streaming list first, and fall back to pages where the server cannot stream.
  bool streaming_lists = true;
  std::size_t page_size = 500;
  /// Each watch is renewed after one to two times this, and given up `margin` later.
  Duration watch_timeout = std::chrono::minutes{5};
  Duration margin = std::chrono::seconds{5};
  /// A streaming list is given up for pages once it has been silent, or nearly so, for this long.
  Duration stream_silence = std::chrono::seconds{15};
  /// A watch that brings nothing for this long, not even a bookmark, resumes on a new connection.
  Duration watch_silence = std::chrono::seconds{90};
  Backoff backoff{std::chrono::milliseconds{200}, std::chrono::seconds{15}};
  /// How fast a cache's watches of single namespaces start, or start again, all together.
  Rate start_rate{.per_second = 100, .burst = 32};
};

struct CacheOptions {
  std::vector<std::string> namespaces;  ///< For watches that name none. Empty: all.
  WatchTuning tuning;
  std::string namespace_selector{};  ///< As in `ManagerOptions`.
};

/// Keeps compact copies of objects up to date. It needs no manager:
///
///     Cache cache;
///     auto pods = cache.watch<Pod>({.indexes = {"/spec/nodeName"}});
///     group.spawn(executor, cache.run(client));
///     co_await pods.wait_for_sync();
class Cache {
 public:
  explicit Cache(CacheOptions options = {});

  /// Declares a watch. Doing so once `run` has begun is a bug, and throws `std::logic_error`.
  template <Typed T>
  Store<T> watch(Watch what = {}) {
    return Store<T>{watch(kind_of<T>(), std::move(what))};
  }
  Store<Object> watch(Kind kind, Watch what = {});
  /// The same at any time, from any thread.
  DynamicWatch add_watch(Kind kind, Watch what = {}) const;

  /// Lists and watches until cancelled. Nothing the server says ends it: a failure is logged,
  /// shown in the store's status, and retried.
  [[nodiscard]] Task<Result<void>> run(Client client) const;

  [[nodiscard]] std::vector<WatchStatus> status() const;

 private:
  friend struct detail::CacheAccess;
  std::shared_ptr<detail::CacheState> state_;
};

}  // namespace keelson
