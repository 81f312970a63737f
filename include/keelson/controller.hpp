#pragma once
#include <keelson/context.hpp>
#include <keelson/predicate.hpp>
#include <keelson/rbac.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson {
namespace detail {
class ControlLoop;
}  // namespace detail
template <class T>
class Finalizing;

/// When a key that succeeded should run again. A change always runs it sooner.
class Next {
 public:
  /// Only when something changes.
  [[nodiscard]] static Next idle() { return {}; }
  [[nodiscard]] static Next after(Duration delay) { return {delay, false}; }
  /// After the key's back-off, as an error would be, but without being one.
  [[nodiscard]] static Next retry() { return {std::nullopt, true}; }

  Next() = default;
  [[nodiscard]] std::optional<Duration> delay() const { return delay_; }
  [[nodiscard]] bool backs_off() const { return backs_off_; }
  bool operator==(const Next&) const = default;

 private:
  Next(std::optional<Duration> delay, bool backs_off) : delay_(delay), backs_off_(backs_off) {}
  std::optional<Duration> delay_;
  bool backs_off_ = false;
};

/// Brings one key's state to what it should be. It is also called when the object has gone.
///
/// Reconciles run on their controller's strand: they interleave at each `co_await` but never run in
/// parallel, and one key never runs twice at once. An error, an exception or a missed deadline
/// costs that key a back-off and nothing else; a `permanent` error waits for a change instead.
/// The arguments live until the reconcile ends, so they may be taken by reference.
using Reconciler = std::function<Task<Result<Next>>(Key, Context)>;

struct ControllerOptions {
  std::size_t concurrency = 1;
  /// A reconcile is cancelled after this long. It keeps its key and slot until it returns.
  Duration deadline = std::chrono::minutes{5};
  Backoff backoff;
  /// If set, every object is reconciled about this often even when nothing changed.
  std::optional<Duration> resync;
  std::optional<Rate> rate;   ///< Limits this controller's requests to the API server.
  std::string field_manager;  ///< Empty: the manager's name.
  /// Its keys may be spread over replicas by `ElectionOptions::shards`. That is safe only if they
  /// share no state in the process or the cluster. Otherwise the leader runs them all.
  bool sharded = false;
  /// How long a read waits for the cache to pass the key's own write before it asks the server.
  Duration cache_wait = std::chrono::seconds{1};

  /// These are on because they are right; turn one off only to measure or test it.
  bool read_own_writes = true;
  bool skip_idle_applies = true;
  bool fair_queue = true;  ///< Fresh changes overtake backlog, and namespaces take turns.

  /// Limits the retries of all its keys together, beside each key's own back-off. A change still
  /// runs its key at once.
  std::optional<Rate> retry_rate = Rate{.per_second = 38, .burst = 10};
};

/// A key that is failing or slow.
struct KeyStatus {
  std::string key;
  std::string woken_by;
  std::string last_error;
  unsigned failures = 0;
  std::optional<double> running_seconds;
  std::optional<double> retry_in_seconds;
};
BOOST_DESCRIBE_STRUCT(KeyStatus, (),
                      (key, woken_by, last_error, failures, running_seconds, retry_in_seconds))

struct ControllerStatus {
  std::string name;
  bool started = false;  ///< Its caches have synced, and it is sharded or the manager leads.
  bool sharded = false;  ///< Replicas share its keys.
  std::vector<std::size_t> shards;  ///< If so, those that it works on here.
  std::size_t mailbox = 0;          ///< Messages not yet routed.
  std::size_t backlog = 0;          ///< Keys ready to run.
  std::size_t delayed = 0;
  std::size_t running = 0;
  std::size_t concurrency = 0;
  std::uint64_t reconciles = 0;
  std::uint64_t errors = 0;
  double per_second = 0;  ///< Reconciles, over the last few seconds.
  std::size_t cached_objects = 0;
  std::size_t cached_bytes = 0;
  std::size_t failing = 0;
  std::vector<KeyStatus> keys;  ///< Up to 20 that are slow or failing.
};
BOOST_DESCRIBE_STRUCT(ControllerStatus, (),
                      (name, started, sharded, shards, mailbox, backlog, delayed, running,
                       concurrency, reconciles, errors, per_second, cached_objects, cached_bytes,
                       failing, keys))

/// The address of a control loop: a cheap handle that any thread may use, before or while it runs.
class Controller {
 public:
  explicit Controller(std::shared_ptr<detail::ControlLoop> loop) : loop_(std::move(loop)) {}

  /// Asks for a reconcile from outside Kubernetes: a timer, a socket, another actor. It never
  /// blocks, since repeats of a key merge. `why` shows in `/debug/actors`. It stays in this
  /// process, where it waits until the replica leads or holds the key's shard.
  void wake(Key key, std::string why = "a message") const;
  /// Running reconciles finish; new ones obey the new limit.
  void set_concurrency(std::size_t limit) const;
  [[nodiscard]] ControllerStatus status() const;

  /// As `ControllerBuilder::watches` and `owns`, but at any time, and only until the result is
  /// destroyed. The loop does not stop for its first list, though a read of the kind waits for it.
  /// Its rights are not known in advance: declare them with `may`.
  DynamicWatch add_watch(Kind kind, Mapper mapper, Watch watch = {},
                         Predicate predicate = {}) const;
  DynamicWatch add_owned(Kind kind, Watch watch = {}, Predicate predicate = {}) const;

 private:
  std::shared_ptr<detail::ControlLoop> loop_;
};

namespace detail {
/// The part of `ControllerBuilder` that does not depend on the object's type.
class LoopBuilder {
 public:
  explicit LoopBuilder(std::shared_ptr<ControlLoop> loop) : loop_(std::move(loop)) {}

  /// The loop's address, for those that need it before the reconciler exists.
  [[nodiscard]] Controller handle() const { return Controller{loop_}; }

 protected:
  using EntryReconciler = std::function<Task<Result<Next>>(const Ref<Entry>&, Context)>;

  [[nodiscard]] ControllerOptions& settings() const;
  void filter(Predicate predicate) const;
  void add_owned(Kind kind, Watch watch, Predicate predicate) const;
  void add_mapped(Kind kind, Mapper mapper, Watch watch, Predicate predicate) const;
  void add_read(Kind kind, Watch watch) const;
  void set_key_reconciler(Reconciler reconciler) const;
  void set_entry_reconciler(EntryReconciler reconciler) const;

  /// Gives its kind.
  [[nodiscard]] Kind describe(Resource resource) const;
  void grant(Kind kind, rbac::Verbs verbs, rbac::Only only) const;
  void grant(rbac::Right right) const;
  void grant_events() const;
  void grant_finalizers() const;

 private:
  std::shared_ptr<ControlLoop> loop_;
};

/// Reports it on the object, and gives it as a permanent error.
[[nodiscard]] Error undecodable(const Context& context, const Entry& entry, const Error& error);
}  // namespace detail

/// Describes a control loop whose objects are read as `T`. `Manager::control` makes one, and
/// `reconcile` completes it.
template <class T>
class ControllerBuilder : public detail::LoopBuilder {
 public:
  using LoopBuilder::LoopBuilder;

  /// Only these changes to the loop's own kind wake it.
  ControllerBuilder& when(Predicate predicate) {
    filter(std::move(predicate));
    return *this;
  }

  /// A change to such an object wakes the one that its controller reference names. The loop
  /// may get, create, patch and apply them.
  template <Typed Child>
  ControllerBuilder& owns(Watch watch = {}, Predicate predicate = {}) {
    return owns(describe(detail::stated_resource<Child>()), std::move(watch), std::move(predicate));
  }
  ControllerBuilder& owns(Kind kind, Watch watch = {}, Predicate predicate = {}) {
    add_owned(std::move(kind), std::move(watch), std::move(predicate));
    return *this;
  }

  /// A change to such an object wakes the keys that `mapper` names.
  template <Typed Other>
  ControllerBuilder& watches(Mapper mapper, Watch watch = {}, Predicate predicate = {}) {
    return watches(describe(detail::stated_resource<Other>()), std::move(mapper), std::move(watch),
                   std::move(predicate));
  }
  ControllerBuilder& watches(Kind kind, Mapper mapper, Watch watch = {}, Predicate predicate = {}) {
    add_mapped(std::move(kind), std::move(mapper), std::move(watch), std::move(predicate));
    return *this;
  }

  /// Caches a kind for `Context::find` and `list`. Its changes wake nothing.
  template <Typed Other>
  ControllerBuilder& reads(Watch watch = {}) {
    return reads(describe(detail::stated_resource<Other>()), std::move(watch));
  }
  ControllerBuilder& reads(Kind kind, Watch watch = {}) {
    add_read(std::move(kind), std::move(watch));
    return *this;
  }

  /// Declares a right that the calls above do not imply. It changes only `Manager::rights`.
  ///
  ///     .may<Pod>({rbac::create}, {.subresource = "eviction"})
  template <Typed Other>
  ControllerBuilder& may(rbac::Verbs verbs, rbac::Only only = {}) {
    return may(describe(detail::stated_resource<Other>()), std::move(verbs), std::move(only));
  }
  ControllerBuilder& may(Kind kind, rbac::Verbs verbs, rbac::Only only = {}) {
    grant(std::move(kind), std::move(verbs), std::move(only));
    return *this;
  }
  /// For what is no kind, such as "signers", or lies outside the manager's namespaces.
  ControllerBuilder& may(rbac::Right right) {
    grant(std::move(right));
    return *this;
  }
  /// Declares the right to record Events about its objects, which an `Operator`'s loops all have.
  ControllerBuilder& records_events() {
    grant_events();
    return *this;
  }

  /// Replaces all the options; the calls below change one each.
  ControllerBuilder& options(ControllerOptions all) {
    settings() = std::move(all);
    return *this;
  }
  ControllerBuilder& concurrency(std::size_t limit) {
    settings().concurrency = limit;
    return *this;
  }
  ControllerBuilder& deadline(Duration limit) {
    settings().deadline = limit;
    return *this;
  }
  ControllerBuilder& backoff(Backoff delays) {
    settings().backoff = delays;
    return *this;
  }
  ControllerBuilder& resync(Duration period) {
    settings().resync = period;
    return *this;
  }
  ControllerBuilder& sharded() {
    settings().sharded = true;
    return *this;
  }
  ControllerBuilder& field_manager(std::string name) {
    settings().field_manager = std::move(name);
    return *this;
  }

  /// Takes `(Key, Context)`, which also sees deletions.
  Controller reconcile(Reconciler reconciler) {
    set_key_reconciler(std::move(reconciler));
    return handle();
  }
  /// Takes `(Ref<T>, Context)`, called only while the object exists. One that does not decode as
  /// `T` is a permanent error for its key, and gets a Warning Event.
  Controller reconcile(std::function<Task<Result<Next>>(Ref<T>, Context)> reconciler) {
    set_entry_reconciler([run = std::move(reconciler)](const Ref<Entry>& entry, Context context) {
      return decode_and_run(&run, entry, std::move(context));
    });
    return handle();
  }
  /// Takes the result of `with_finalizer`, and declares the right to patch the loop's objects.
  template <std::same_as<Finalizing<T>> Guarded>
  Controller reconcile(Guarded reconciler) {
    grant_finalizers();
    return reconcile(std::function<Task<Result<Next>>(Ref<T>, Context)>{std::move(reconciler)});
  }

 private:
  static Task<Result<Next>> decode_and_run(
      const std::function<Task<Result<Next>>(Ref<T>, Context)>* run, Ref<Entry> entry,
      Context context) {
    auto object = detail::decode_entry<T>(entry);
    if (!object) co_return detail::undecodable(context, *entry, object.error());
    entry.reset();
    // The arguments last until the end of this statement, and so for the whole reconcile.
    co_return co_await (*run)(std::move(*object), std::move(context));
  }
};

}  // namespace keelson
