#pragma once
#include <keelson/controller.hpp>
#include <keelson/election.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson {
namespace detail {
struct ManagerState;
struct ManagerAccess;
}  // namespace detail

struct ManagerOptions {
  /// The default field manager and Lease name. The cluster stores it, so choose it once.
  std::string name = "keelson";
  /// Confines every watch that names no namespaces of its own, so that Roles are enough.
  std::vector<std::string> namespaces;
  /// If set, controllers run only in the replica that holds the Lease, or their keys' shard.
  /// Standbys keep warm caches, and bring them up to date before they take over.
  std::optional<ElectionOptions> election;
  /// "host:port" for /metrics, /healthz, /readyz and /debug/actors. Empty: no server.
  std::string listen;
  /// Nothing is changed and no Lease is taken; each write is logged as a diff.
  bool dry_run = false;
  /// How long running reconciles get to finish after `stop`, before they are cancelled.
  Duration grace_period = std::chrono::seconds{25};
  Duration request_timeout = std::chrono::seconds{30};
  std::size_t offload_threads = 0;  ///< For `Context::offload`. 0: one per usable CPU.
  WatchTuning watch_tuning;
  Logger log;
  Metrics metrics;
  std::shared_ptr<Clock> clock = real_clock();
  bool protobuf = true;  ///< As in `ClientOptions`.
  /// A label selector, as kubectl takes it. It confines the same watches as `namespaces`, and if
  /// both are set, to those that satisfy both. Namespaces join and leave as their labels change.
  /// The objects of one that leaves are forgotten, and never told of as deleted.
  std::string namespace_selector{};
};

enum class Leadership : std::uint8_t { unelected, standby, leading };
BOOST_DESCRIBE_ENUM(Leadership, unelected, standby, leading)

/// One line of /healthz or /readyz.
struct HealthCheck {
  std::string name;
  std::string problem;  ///< Empty when all is well.
};

/// This replica's part in `ElectionOptions::shards`.
struct ShardStatus {
  std::size_t count = 1;          ///< 1 if the keys are not shared out.
  std::vector<std::size_t> held;  ///< The shards whose Leases it holds, if `count` is above 1.
  std::size_t replicas = 0;       ///< How many replicas share them, likewise.
  std::string problem;            ///< Why it may hold none, such as a leader with another count.
  bool by_namespace = false;
};
BOOST_DESCRIBE_STRUCT(ShardStatus, (), (count, held, replicas, problem, by_namespace))

struct ManagerStatus {
  std::string name;
  std::string identity;
  Leadership leadership = Leadership::unelected;
  ShardStatus shards;
  bool dry_run = false;
  std::vector<ControllerStatus> controllers;
  std::vector<WatchStatus> watches;
  std::vector<HealthCheck> liveness;   ///< Never depends on the API server.
  std::vector<HealthCheck> readiness;  ///< Says what is being waited for. Leadership is no part.

  [[nodiscard]] bool ready() const;
};

/// When one of a manager's tasks runs.
enum class Phase : std::uint8_t {
  always,   ///< In every replica, from before the caches start: a webhook server.
  leading,  ///< Once the caches have synced and this replica leads, like a controller.
};

/// Runs controllers over shared caches, and owns every coroutine that takes. It uses no globals and
/// no signal handlers, so several can live in one process.
///
/// Declare everything before `run`. After that, any thread may call `stop` and `status`.
class Manager {
 public:
  explicit Manager(ClusterConfig cluster, ManagerOptions options = {});
  /// Over a transport of your own, such as a test's.
  explicit Manager(std::shared_ptr<Transport> transport, ManagerOptions options = {});

  /// Starts describing a loop that reconciles each `T`. Its name is its `controller` label in
  /// metrics. `As` is the type its reconciler takes: `Entry` skips decoding.
  template <Typed T, class As = T>
  ControllerBuilder<As> control(std::string name, Watch watch = {}) {
    describe(detail::stated_resource<T>());
    return control<As>(std::move(name), kind_of<T>(), std::move(watch));
  }
  template <class As = Object>
  ControllerBuilder<As> control(std::string name, Kind kind, Watch watch = {}) {
    return ControllerBuilder<As>{add_loop(std::move(name), std::move(kind), std::move(watch))};
  }
  /// A loop with no kind of its own: its keys come from `watches` and `Controller::wake`.
  ControllerBuilder<Object> control_keys(std::string name);

  /// A store in the shared cache, for mappers and for code outside reconciles.
  template <Typed T>
  Store<T> watch(Watch what = {}) {
    describe(detail::stated_resource<T>());
    return Store<T>{watch(kind_of<T>(), std::move(what))};
  }
  Store<Object> watch(Kind kind, Watch what = {});

  /// Adds a coroutine that the manager starts on a strand of its own, cancels at shutdown and
  /// waits for. If it fails, the manager stops with its error. An `Actor` runs this way.
  void add_task(std::string name, Phase phase, std::function<Task<Result<void>>(Context)> task);

  /// As `ControllerBuilder::may`, for tasks and webhooks.
  template <Typed T>
  void may(rbac::Verbs verbs, rbac::Only only = {}) {
    describe(detail::stated_resource<T>());
    may(kind_of<T>(), std::move(verbs), std::move(only));
  }
  void may(Kind kind, rbac::Verbs verbs, rbac::Only only = {});
  void may(rbac::Right right);
  /// Gives `rights` the plural and scope of a custom kind that has no struct to state them.
  void describe(Resource resource);

  /// All that its declarations and its election may ask of the API server. It reaches no server.
  /// Errors: `bad_input`, naming a kind whose plural is not known.
  [[nodiscard]] Result<rbac::Rights> rights() const;

  /// Adds a line to /readyz. `check` is called from any thread and must not block.
  void add_readiness_check(std::string name, std::function<Result<void>()> check);

  /// Runs on the caller's executor, with one thread or many, until `stop` or cancellation. Each
  /// controller starts once its own watches have synced. On the way out, running reconciles get
  /// the grace period to finish, and only then is the Lease released. A manager runs once,
  /// and its `run` must have returned before the executor's context is destroyed.
  ///
  /// Errors: `bad_input` for wrong options or credentials; `not_leader` if the leader's Lease was
  /// lost, on which the process should exit; `timed_out` if work outlasted the grace period, in
  /// which case the Lease is left to expire; `cancelled`, which skips the grace period; `forbidden`
  /// if it was leading with a watch that it may not list, and made way for a replica that may; a
  /// task's error.
  [[nodiscard]] Task<Result<void>> run() const;
  void stop() const;
  /// Whether it has begun to stop, for whatever reason.
  [[nodiscard]] bool stopping() const;

  [[nodiscard]] ManagerStatus status() const;
  [[nodiscard]] const ManagerOptions& options() const;

 private:
  friend struct detail::ManagerAccess;
  std::shared_ptr<detail::ControlLoop> add_loop(std::string name, Kind kind, Watch watch);
  std::shared_ptr<detail::ManagerState> state_;
};

struct RunOptions {
  std::size_t threads = 0;          ///< 0: `usable_cpus()`.
  std::function<void()> on_hangup;  ///< If set, called on SIGHUP.
};

/// For a program that is only a manager: runs it on threads of its own until SIGTERM or SIGINT has
/// drained it, and returns the exit code: 0, or 2 for `bad_input`, or 1. A second signal, or work
/// that ignores cancellation for long past the grace period, ends the process at once.
[[nodiscard]] int run_until_signal(const Manager& manager, const RunOptions& options = {});

/// The CPUs this process may use, by its affinity and its cgroup's limit.
[[nodiscard]] std::size_t usable_cpus();

}  // namespace keelson
