#pragma once
#include <keelson/cache.hpp>
#include <keelson/events.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

namespace keelson {
namespace detail {
class ReconcileScope;
struct ContextAccess;

template <class T>
struct AsResult {
  using type = Result<T>;
};
template <class T>
struct AsResult<Result<T>> {
  using type = Result<T>;
};
}  // namespace detail

/// All that one reconcile, or one of a manager's tasks, can reach. It is a cheap handle: pass it by
/// value, and do not keep it past that run.
class Context {
 public:
  /// The server, over this controller's own connections. Writes through it obey the lease and dry
  /// run, and are remembered so that this key's later reads see them.
  [[nodiscard]] Client client() const;

  /// Reads from the cache, never giving state older than this key's own last write: it waits for
  /// the cache to catch up, or asks the server. Null if there is no such object. `As` may be
  /// `Entry`, to skip decoding.
  ///
  /// It reads the widest of the loop's own watches that covers the key, or else one made by
  /// `Manager::watch`, or else another loop's if that leaves nothing out. If only another loop's
  /// narrower watch is left, it asks the server.
  ///
  /// Errors: `malformed`, with a Warning Event on the object; `bad_input` if nothing watches the
  /// kind, since no watch is ever started behind your back (declare it with `owns`, `watches` or
  /// `reads`); those of `Client`.
  template <Typed T, class As = T>
  [[nodiscard]] Task<Result<Ref<As>>> find(Key key) const {
    return find<As>(kind_of<T>(), std::move(key));
  }
  template <class As = Object>
  [[nodiscard]] Task<Result<Ref<As>>> find(const Kind& kind, Key key) const {
    return decode_found<As>(*this, find_entry(kind, std::move(key)));
  }
  /// From one particular watch, where a kind has several.
  template <class T>
  [[nodiscard]] Task<Result<Ref<T>>> find(const Store<T>& store, Key key) const {
    return decode_found<T>(*this, find_entry(store, std::move(key)));
  }

  /// Like `find`, for all the objects that match, in key order. One that does not decode is left
  /// out, with a Warning Event; read as `Entry`, it is there.
  template <Typed T, class As = T>
  [[nodiscard]] Task<Result<std::vector<Ref<As>>>> list(Query query = {}) const {
    return list<As>(kind_of<T>(), std::move(query));
  }
  template <class As = Object>
  [[nodiscard]] Task<Result<std::vector<Ref<As>>>> list(const Kind& kind, Query query = {}) const {
    return decode_listed<As>(*this, list_entries(kind, std::move(query)));
  }
  template <class T>
  [[nodiscard]] Task<Result<std::vector<Ref<T>>>> list(const Store<T>& store,
                                                       Query query = {}) const {
    return decode_listed<T>(*this, list_entries(store, std::move(query)));
  }

  /// Whether the cluster serves a kind whose watch is `optional`. All the loop's objects are
  /// reconciled when that changes. Throws `std::logic_error` if nothing watches the kind.
  template <Typed T>
  [[nodiscard]] bool serves() const {
    return serves(kind_of<T>());
  }
  [[nodiscard]] bool serves(const Kind& kind) const;

  /// Runs `work` on the manager's bounded thread pool, for cryptography or a blocking call, and
  /// gives its value or `Result`. Work that has begun is always waited for, so it may borrow the
  /// caller's variables. Errors: `cancelled` before it begins, `failed` if it throws.
  template <std::invocable Work>
  [[nodiscard]] auto offload(Work work) const {
    return offload_as<typename detail::AsResult<std::invoke_result_t<Work&>>::type>(
        *this, std::move(work));
  }

  /// Sends a request that changes something outside Kubernetes, under the same rules as any write:
  /// `not_leader` if the lease may have lapsed. In a dry run it is logged, without its body, and
  /// the result is empty.
  [[nodiscard]] Task<Result<std::optional<HttpResponse>>> write(std::shared_ptr<Transport> service,
                                                                HttpRequest request) const;
  /// For any other side effect: whether to go ahead with `what` now. False, and logged, in a dry
  /// run. Errors: `not_leader`.
  [[nodiscard]] Result<bool> may_write(std::string_view what) const;

  /// Records a Kubernetes Event. It never blocks or fails.
  void event(EventReport report) const;
  template <class T>
  void event(const T& object, EventType type, std::string reason, std::string note) const {
    event({.regarding = ref_of(object),
           .type = type,
           .reason = std::move(reason),
           .note = std::move(note)});
  }

  /// Adds the controller and key to each record.
  [[nodiscard]] Logger log() const;
  [[nodiscard]] const Metrics& metrics() const;
  [[nodiscard]] const std::shared_ptr<Clock>& clock() const;
  [[nodiscard]] bool dry_run() const;
  /// How many times in a row this key has failed or asked for a retry.
  [[nodiscard]] unsigned failures() const;

 private:
  friend struct detail::ContextAccess;
  explicit Context(std::shared_ptr<detail::ReconcileScope> scope) : scope_(std::move(scope)) {}

  using Found = Task<Result<Ref<Entry>>>;
  using Listed = Task<Result<std::vector<Ref<Entry>>>>;
  [[nodiscard]] Found find_entry(const Kind& kind, Key key) const;
  [[nodiscard]] Found find_entry(const EntryStore& store, Key key) const;
  [[nodiscard]] Listed list_entries(const Kind& kind, Query query) const;
  [[nodiscard]] Listed list_entries(const EntryStore& store, Query query) const;
  void report_undecodable(const Entry& entry, const Error& error) const;
  [[nodiscard]] Task<Result<void>> run_on_pool(std::function<void()> work) const;

  template <class T>
  static Task<Result<Ref<T>>> decode_found(Context context, Found read) {
    const auto entry = co_await std::move(read);
    if (!entry) co_return entry.error();
    auto object = detail::decode_entry<T>(*entry);
    if (!object) context.report_undecodable(**entry, object.error());
    co_return object;
  }

  template <class T>
  static Task<Result<std::vector<Ref<T>>>> decode_listed(Context context, Listed read) {
    const auto entries = co_await std::move(read);
    co_return detail::decode_entries<T>(entries, [&](const Entry& entry, const Error& error) {
      context.report_undecodable(entry, error);
    });
  }

  template <class Outcome, class Work>
  static Task<Outcome> offload_as(Context context, Work work) {
    std::optional<Outcome> outcome;
    auto ran = co_await context.run_on_pool([&] {
      if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
        work();
        outcome.emplace();
      } else {
        outcome.emplace(work());
      }
    });
    if (!outcome) co_return ran.error();
    co_return std::move(*outcome);
  }

  std::shared_ptr<detail::ReconcileScope> scope_;
};

}  // namespace keelson
