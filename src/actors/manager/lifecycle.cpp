#include "actors/admin/operations.hpp"
#include "actors/election/elector.hpp"
#include "actors/election/shard_elector.hpp"
#include "actors/manager/manager_state.hpp"
#include "model/schema/resource_names.hpp"
#include "net/async/coroutine.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <set>

namespace keelson::detail {
namespace {

/// A task's writes share a small pool, as a controller's share one of its concurrency's size.
constexpr std::size_t task_connections = 4;
/// A first list that starts after the Lease was won needs no second one to check it.
constexpr std::chrono::milliseconds election_head_start{500};
/// For releasing shards once the leader's Lease is lost, perhaps since the server is out of reach.
constexpr std::chrono::milliseconds last_round{250};

Result<Client> connect_client(const ManagerState& state, const Executor& executor) {
  const ManagerOptions& options = state.options;
  ClientOptions settings{.field_manager = options.name,
                         .timeout = options.request_timeout,
                         .dry_run = options.dry_run,
                         .log = options.log,
                         .metrics = options.metrics,
                         .clock = options.clock,
                         .protobuf = options.protobuf};
  const auto* cluster = std::get_if<ClusterConfig>(&state.server);
  auto transport = cluster != nullptr
                       ? Transport::create(executor, *cluster, transport_options(settings))
                       : std::get<std::shared_ptr<Transport>>(state.server);
  if (!transport) return transport.error();
  if (state.wrap_transport) *transport = state.wrap_transport(std::move(*transport));
  return Client{std::move(*transport), std::move(settings),
                cluster != nullptr ? cluster->default_namespace : "default"};
}

/// Starts a manager's parts in order and stops them in the reverse order. It lives on one strand.
class Lifecycle {
 public:
  Lifecycle(ManagerState& state, Executor strand, Client client)
      : state_(&state),
        strand_(std::move(strand)),
        runtime_(std::make_shared<Runtime>(std::move(client), state.cache, state.options,
                                           state.identity, state.election_state)) {}

  Task<Result<void>> run() {
    connect_loops();
    const auto watch_metrics = export_watch_metrics(state_->options.metrics, state_->cache);
    const auto shard_metrics = export_shard_metrics(*state_);
    if (const ManagerOptions& options = state_->options; !options.listen.empty()) {
      start(servers_, strand_,
            serve_operations(
                options.listen, options.metrics, [state = state_] { return state->status(); },
                options.log));
      std::ignore = co_await yield();  // It binds first, so that a busy port stops all else.
    }
    if (!failure_) start_parts();
    if (auto waited = co_await state_->stopping.wait(); !waited) fail(waited.error());
    co_await shut_down();
    co_return failure_ ? Result<void>{*failure_} : Result<void>{};
  }

 private:
  enum class Loops : std::uint8_t { all, sharded };

  void connect_loops() {
    CacheState& cache = CacheAccess::state(state_->cache);
    const std::string& manager = state_->options.name;
    cache.field_managers = {manager};
    follow_shards(cache.declared);
    std::vector<std::string> sharing;
    std::ranges::transform(state_->tasks, std::back_inserter(sharing), &ManagedTask::name);
    for (std::size_t index = 0; index < state_->loops.size(); ++index) {
      const LoopPlan& plan = state_->loops[index]->plan();
      const std::string& own = plan.options.field_manager;
      own.empty() ? sharing.push_back(plan.name) : cache.field_managers.push_back(own);
      state_->loops[index]->connect(runtime_, Readers{1} << (index % 32));
    }
    if (sharing.size() > 1) {
      runtime_->shared_field_manager.emplace();
      for (const std::string& name : sharing)
        cache.field_managers.push_back(own_field_manager(manager, name));
    }
    for (const auto& informer : cache.declared)
      informer->observe({.synced = [nudge = shard_nudge_] { nudge.open(); }});
    divide(cache.declared);
    cache.freeze();
  }

  /// Before the loops subscribe, so that the cache hears of each shard first.
  void follow_shards(const Informers& informers) const {
    ElectionState* election = state_->election_state.get();
    if (election == nullptr || election->sharding.by != ShardBy::ns) return;
    election->subscribe([election, informers] {
      const ShardMoments began = beginnings_of(election->terms(), election->sharding.count);
      for (const auto& informer : informers) informer->hold_shards(began);
    });
  }

  void divide(const Informers& informers) const {
    const ElectionState* election = state_->election_state.get();
    if (election == nullptr || state_->election().shard_by != ShardBy::ns) return;
    const Logger& log = state_->options.log;
    if (!election->sharded()) return log.warning("sharding by namespace needs more than one shard");
    for (const auto& informer : informers) {
      const auto built_in = built_in_resource(informer->kind());
      if (built_in && !built_in->namespaced) continue;
      informer->divide(election->sharding.count);
      if (informer->shards() == 1) {
        log.info(
            "every replica caches all of this, for a store or a controller that is not sharded",
            {{"watch", informer->name()}});
      }
    }
  }

  void start_parts() {
    const ManagerOptions& options = state_->options;
    options.log.info(
        options.dry_run ? "starting a dry run: nothing will be changed" : "starting",
        {{"manager", options.name}, {"controllers", std::to_string(state_->loops.size())}});
    for (const ManagedTask& task : state_->tasks) {
      start(task.phase == Phase::always ? servers_ : leading_tasks_, new_strand(strand_),
            run_task(&task));
    }
    start(caches_, strand_, run_caches());
    start(events_, new_strand(strand_), runtime_->events.run(context_for("events", true).client()));
    for (const auto& loop : state_->loops) start(loops_, new_strand(strand_), loop->run());
    if (state_->election_state) start_election();
  }

  void start_election() {
    ElectionOptions election = state_->election();
    const auto make_way = [this](Error why) { start(servers_, strand_, failing(std::move(why))); };
    elector_.emplace(runtime_->client,
                     Elector::Setup{.election = election,
                                    .election_state = state_->election_state,
                                    .fitness = [this] { return fitness(Loops::all); },
                                    .make_way = make_way});
    start(election_, new_strand(strand_), elector_->run());
    if (!state_->election_state->sharded()) return;

    shard_elector_.emplace(
        runtime_->client, ShardElector::Setup{.election = std::move(election),
                                              .election_state = state_->election_state,
                                              .grace_period = state_->options.grace_period,
                                              .fitness = [this] { return fitness(Loops::sharded); },
                                              .nudge = shard_nudge_});
    start(shards_, new_strand(strand_), shard_elector_->run());
  }

  static Task<Result<void>> failing(Error error) { co_return error; }

  /// Any thread may call it.
  [[nodiscard]] Fitness fitness(Loops which) const {
    std::set<Fitness> found;
    for (const auto& loop : state_->loops) {
      if (which == Loops::all || loop->sharded()) found.insert(loop->fitness());
    }
    if (which == Loops::all) {
      // Leading tasks wait for every watch.
      for (const WatchStatus& watch : state_->cache.status()) {
        if (watch.refused && !watch.dynamic) found.insert(Fitness::unable);
      }
    }
    if (found.empty()) return Fitness::sound;
    return found.size() > 1 && found.contains(Fitness::unable) ? Fitness::impaired
                                                               : *found.rbegin();
  }

  Task<Result<void>> run_caches() const {
    if (state_->election_state)
      std::ignore = co_await state_->election_state->tried.wait_for(election_head_start);
    co_return co_await state_->cache.run(runtime_->client);
  }

  Task<void> shut_down() {
    if (!failure_) state_->options.log.info("stopping");
    for (const auto& loop : state_->loops) loop->drain();
    if (elector_) elector_->withdraw();
    const bool cancelled = co_await is_cancelled();
    if (shard_elector_ && !cancelled) shard_elector_->leave();
    const Duration grace = state_->options.grace_period;
    const auto drained = co_await with_timeout(grace, finish_work(), state_->options.clock);
    if (drained.is(Errc::timed_out)) {
      fail({Errc::timed_out,
            "work was still running " + format_duration(grace) + " after the stop"});
    } else if (!drained) {
      fail(drained.error());
    }
    if (shard_elector_ && !cancelled) shard_elector_->leave_now();
    runtime_->events.stop();
    if (!drained || abandon_lease_) events_.cancel();
    std::ignore = co_await events_.join();
    if (elector_ && drained && !abandon_lease_) {
      elector_->resign();
    } else {
      election_.cancel();
    }
    std::ignore = co_await election_.join();
    auto left = abandon_lease_ ? with_timeout(last_round, shards_.join()) : shards_.join();
    std::ignore = co_await std::move(left);
    if (state_->election_state) state_->election_state->leader.end();
    for (const TaskGroup* group : {&caches_, &servers_}) {
      group->cancel();
      std::ignore = co_await group->join();
    }
  }

  /// Reconciles may be sending to a task, so the tasks outlast them.
  Task<Result<void>> finish_work() {
    const auto loops = co_await loops_.join();
    leading_tasks_.cancel();
    const auto tasks = co_await leading_tasks_.join();
    co_return loops ? tasks : loops;
  }

  /// Events come from every replica that works, and not only from the leader.
  [[nodiscard]] Context context_for(const std::string& name, bool in_any_replica = false) const {
    auto loop = std::make_shared<LoopContext>(name, runtime_,
                                              ControllerOptions{.concurrency = task_connections});
    loop->writes_in_any_replica = in_any_replica;
    return ContextAccess::context(std::make_shared<ReconcileScope>(std::move(loop), Key{}, 0));
  }

  Task<Result<void>> wait_to_lead() const {
    const Informers& informers = CacheAccess::state(state_->cache).declared;
    for (const auto& informer : informers) {
      if (auto synced = co_await informer->synced().wait(); !synced) co_return synced;
    }
    if (!state_->election_state) co_return Result<void>{};
    co_return co_await state_->election_state->wait_to_lead(informers);
  }

  Task<Result<void>> run_task(const ManagedTask* task) const {
    if (task->phase == Phase::leading) {
      if (auto leading = co_await wait_to_lead(); !leading) co_return leading;
    }
    co_return co_await task->body(context_for(task->name));
  }

  void start(const TaskGroup& group, Executor strand, Task<Result<void>> part) {
    group.spawn(strand_, supervise(strand == strand_ ? std::move(part)
                                                     : run_on(std::move(strand), std::move(part))));
  }

  Task<Result<void>> supervise(Task<Result<void>> part) {
    Result<void> outcome;
    try {
      outcome = co_await std::move(part);
    } catch (...) {
      outcome = error_from_exception(std::current_exception());
    }
    if (!outcome && !outcome.is(Errc::cancelled)) fail(outcome.error());
    co_return Result<void>{};
  }

  void fail(const Error& error) {
    if (!failure_) failure_ = error;
    state_->stopping.open();
    // With the Lease lost or the caller gone, there is no grace.
    if (error.code != Errc::not_leader && error.code != Errc::cancelled) return;
    abandon_lease_ = true;
    for (const auto& loop : state_->loops) loop->drain();
    loops_.cancel();
    leading_tasks_.cancel();
  }

  ManagerState* state_;
  Executor strand_;
  std::shared_ptr<Runtime> runtime_;
  std::optional<Elector> elector_;
  std::optional<ShardElector> shard_elector_;
  Gate shard_nudge_;
  TaskGroup servers_, caches_, events_, election_, shards_, leading_tasks_, loops_;
  std::optional<Error> failure_;
  bool abandon_lease_ = false;
};

}  // namespace

Result<void> check_declarations(const ManagerState& state) {
  if (state.options.name.empty()) return Error{Errc::bad_input, "the manager has no name"};
  if (const auto selector = LabelSelector::parse(state.options.namespace_selector); !selector)
    return Error{Errc::bad_input, selector.error().text()}.during("the namespace selector");
  if (const Rate& rate = state.options.watch_tuning.start_rate;
      rate.per_second <= 0 || rate.burst == 0)
    return Error{Errc::bad_input, "the watches' start rate and burst must be positive"};
  std::set<std::string> names;
  for (const auto& loop : state.loops) {
    if (auto checked = loop->plan().check(); !checked) return checked;
    if (!names.insert(loop->name()).second)
      return Error{Errc::bad_input, "two controllers are called " + loop->name()};
  }
  for (const auto& informer : CacheAccess::state(state.cache).declared) {
    for (const std::string& ns : informer->watch().namespaces) {
      if (auto checked = check_segment("namespace", ns); !checked) return checked;
    }
  }
  return state.options.election ? check_election(state.election()) : Result<void>{};
}

Task<Result<void>> run_manager(std::shared_ptr<ManagerState> state) {
  if (state->started.exchange(true)) co_return Error{Errc::bad_input, "a manager runs only once"};
  if (auto checked = check_declarations(*state); !checked) co_return checked;
  const Executor strand = co_await boost::asio::this_coro::executor;
  auto client = connect_client(*state, strand);
  if (!client) co_return client.error();

  Lifecycle lifecycle{*state, strand, std::move(*client)};
  auto outcome = co_await lifecycle.run();
  // What belongs to the executor goes now, since the manager may outlive it.
  for (const auto& loop : state->loops) loop->disconnect();
  state->tasks.clear();
  co_return outcome;
}

}  // namespace keelson::detail
