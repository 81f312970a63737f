#include "simulation/simulation.hpp"

#include <fmt/format.h>
#include <keelson/kinds/core.hpp>

#include <array>
#include <list>
#include "simulation/network.hpp"
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

constexpr std::size_t bursts_per_topic = 12;
/// The longest that a fault outlives the storm: a list that has gone silent.
constexpr Duration longest_fault = 2min;

constexpr std::array workloads_namespaces{"kit",      "kops",     "team",
                                          "things-0", "things-1", "things-2"};

std::unique_ptr<Workload> workload_for(Topic topic, World& world) {
  switch (topic) {
    case Topic::overrides: return override_workload(world, true);
    case Topic::cluster_overrides: return override_workload(world, false);
    case Topic::certificates: return certificate_workload(world);
    case Topic::workload_identity: return identity_workload(world);
    case Topic::nodes: return node_workload(world);
    case Topic::authenticator: return authenticator_workload(world);
    case Topic::things: return thing_workload(world);
    case Topic::kubedns: break;
  }
  return kubedns_workload(world);
}

/// One life of a manager.
struct Process {
  std::shared_ptr<Peer> peer;
  Manager manager;
  TaskGroup running;
};

class Simulation {
 public:
  explicit Simulation(const Plan& plan) : plan_(plan), world_(plan) {
    for (const Topic topic : plan.topics) workloads_.push_back(workload_for(topic, world_));
    select_all_namespaces();
  }

  Outcome run() && {
    for (std::size_t replica = 0; replica < plan_.replicas; ++replica) {
      supervisors_.spawn(world_.executor(), supervise(replica));
    }
    storm();
    if (!world_.failed()) settle();
    if (!world_.failed()) rest();
    supervisors_.cancel();
    world_.run_for(1min);
    world_.require(processes_.empty(), "a cancelled manager returns", {});
    return std::move(world_.outcome);
  }

 private:
  void storm() {
    const std::size_t bursts = bursts_per_topic * workloads_.size();
    for (std::size_t burst = 0; burst < bursts && !world_.failed(); ++burst) {
      // The later acts of a burst come while the loops are still busy with the first.
      Workload& workload = *workloads_[world_.users.below(workloads_.size())];
      for (std::size_t acts = 1 + world_.users.below(4); acts > 0; --acts) {
        workload.act();
        world_.run_for(world_.users.up_to(60ms));
      }
      if (world_.users.percent(20)) world_.collect_garbage();
      disturb();
      world_.run_for(world_.users.up_to(world_.paced(10s)) / static_cast<int>(workloads_.size()));
    }
  }

  void select_namespace(const std::string& name, bool selected) {
    world_.server.put(
        Namespace{.metadata = {.name = name, .labels = {{"managed", selected ? "yes" : "no"}}}});
  }
  void select_all_namespaces() {
    if (!plan_.selects_namespaces) return;
    for (const char* name : workloads_namespaces) select_namespace(name, true);
  }

  void disturb() {
    for (const char* name : workloads_namespaces) {
      if (!plan_.selects_namespaces || !world_.rolls(Fault::relabelled)) continue;
      const bool selected = world_.chance.percent(60);
      world_.count(Fault::relabelled, "user",
                   fmt::format("{} {}", name, selected ? "joins" : "leaves"));
      select_namespace(name, selected);
    }
    if (world_.chance.percent(10)) world_.server.send_bookmarks();
    if (world_.rolls(Fault::expired_version)) {
      world_.note("server", "forgets its history and drops every watch");
      world_.server.compact();
      world_.server.drop_watches();
    }
    if (world_.rolls(Fault::lost_rights)) {
      for (bool& barred : barred_) barred = world_.chance.percent(60);
      world_.note("server", "changes the first replica's rights");
    }
    for (const Process& process : processes_) {
      if (!world_.rolls(Fault::restart)) continue;
      world_.count(Fault::restart, process.peer->name, "told to stop");
      process.manager.stop();
    }
  }

  void settle() {
    world_.note("", "the faults stop");
    world_.odds.clear();
    select_all_namespaces();
    // Where there is another replica, it is for that one to do the work.
    if (plan_.replicas == 1) barred_ = {};
    if (barred_ != decltype(barred_){}) world_.run_for(world_.paced(2min));
    for (const Duration span : {longest_fault, world_.paced(1min)}) {
      world_.run_for(span);
      world_.collect_garbage();
    }
    world_.run_for(world_.paced(30s));
    for (const auto& workload : workloads_) workload->check_converged();
  }

  /// Long enough for every periodic pass to come round.
  void rest() {
    world_.note("", "converged");
    resting_ = true;
    world_.run_for(world_.paced(70s));
  }

  /// Starts a new process whenever the last has ended, as a kubelet would.
  Task<Result<void>> supervise(std::size_t replica) {
    while (true) {
      const auto process = start_process(replica);
      const auto ended = co_await process->running.join();
      const std::string name = process->peer->name;
      if (process->peer->alive) end_process(*process, ended ? "exits" : ended.error().text());
      processes_.erase(process);
      // A leader makes way for the other replica if its watches are refused, or cannot sync.
      const bool excused = ended || ended.is(Errc::cancelled) || ended.is(Errc::not_leader) ||
                           ended.is(Errc::timed_out) ||
                           (plan_.replicas > 1 && ended.is(Errc::forbidden));
      world_.require(excused, "no fault ends a manager that holds its Lease", {"", name});
      if (auto slept = co_await sleep_for(world_.chance.up_to(5s)); !slept) co_return slept;
    }
  }

  std::list<Process>::iterator start_process(std::size_t replica) {
    const auto peer = std::make_shared<Peer>(Peer{.name = fmt::format("manager-{}", ++started_)});
    if (replica == 0) {
      peer->barred = [this](std::string_view path) {
        return barred_[path.size() % barred_.size()];
      };
    }
    const auto transport = connect_peer(world_, peer);
    const auto process = processes_.insert(
        processes_.end(), Process{.peer = peer, .manager = Manager{transport, options_for(peer)}});
    peer->wrote = [this, process](const Write& write) { after_write(*process, write); };

    const ManagerOptions& options = process->manager.options();
    const Host host{.manager = process->manager,
                    .options = {.concurrency = 1 + world_.chance.below(3),
                                .backoff = {200ms, world_.paced(10s)},
                                .sharded = true},
                    .environment = {.log = options.log,
                                    .metrics = options.metrics,
                                    .clock = options.clock,
                                    .transport = transport}};
    for (const auto& workload : workloads_) workload->install(host);
    process->running.spawn(world_.executor(), process->manager.run());
    return process;
  }

  ManagerOptions options_for(const std::shared_ptr<Peer>& peer) {
    const auto into_trace = [this, peer](const LogRecord& record) {
      if (!peer->alive) return;
      std::string line = fmt::format("log: {}", record.message);
      for (const LogField& field : record.fields) {
        line += fmt::format(" {}={}", field.name, field.value);
      }
      world_.note(peer->name, line);
    };
    ManagerOptions options{.offload_threads = 1,
                           .watch_tuning = {.streaming_lists = world_.chance.percent(70),
                                            .page_size = 1 + world_.chance.below(8),
                                            .watch_timeout = world_.paced(30s)},
                           .log = Logger{Logger::Sink{into_trace}},
                           .clock = world_.clock(),
                           .namespace_selector = plan_.selects_namespaces ? "managed=yes" : ""};
    if (plan_.replicas > 1) {
      options.election =
          ElectionOptions{.identity = peer->name,
                          .lease_duration = world_.paced(20s),
                          .renew_deadline = world_.paced(15s),
                          .retry_period = world_.paced(5s),
                          .shards = plan_.shards,
                          .shard_by = plan_.shard_by[world_.chance.below(plan_.shard_by.size())]};
    }
    return options;
  }

  void after_write(const Process& process, const Write& write) {
    for (const auto& workload : workloads_) workload->audit(write);
    const bool renewal = write.to("/leases");
    // A request that is refused for good is retried for good, so its Event's count goes up.
    const bool recount = write.method == Method::patch && write.to("/events/csr-");
    world_.require(renewal || recount || !resting_, "nothing is written once all is well",
                   {"", write.path});
    const bool planned = !renewal && ++world_.outcome.writes == plan_.crash_after_write;
    if (!planned && !world_.rolls(Fault::crash)) return;
    world_.count(Fault::crash, process.peer->name, "after " + write.path);
    end_process(process, "dies");
    process.running.cancel();
  }

  void end_process(const Process& process, std::string_view how) {
    world_.note(process.peer->name, how);
    process.peer->alive = false;
    world_.last_exit = world_.now();
  }

  Plan plan_;
  World world_;
  std::vector<std::unique_ptr<Workload>> workloads_;
  std::list<Process> processes_;
  TaskGroup supervisors_;
  std::size_t started_ = 0;
  std::array<bool, 3> barred_{};  // For the kinds whose paths have each remainder of length.
  bool resting_ = false;
};

}  // namespace

Plan random_plan(std::uint32_t seed) {
  Dice dice{seed};
  Plan plan{.seed = seed};
  while (plan.topics.empty()) {
    for (const Topic topic : every<Topic>()) {
      if (dice.percent(35)) plan.topics.push_back(topic);
    }
  }
  for (const Fault fault : every<Fault>()) {
    // Faults that stop a stream or a request for long are rarer, so that work still gets done.
    const bool lasting = fault == Fault::silent_stream || fault == Fault::unanswered;
    if (dice.percent(50)) plan.odds[fault] = 1 + dice.below(lasting ? 4 : 15);
  }
  // An undoing does harm only if nothing touches the object again, so it needs more tries.
  if (plan.odds.contains(Fault::outside_write)) plan.odds[Fault::outside_write] *= 5;
  if (dice.percent(45)) plan.replicas = 2;
  if (dice.percent(10)) plan.pace = 10;
  if (plan.replicas > 1 && dice.percent(70)) plan.shards = 3;
  // The shipped loops' rules, such as that no result gives way to an older one, assume one history.
  if (plan.odds.contains(Fault::restore) && dice.percent(25)) plan.topics = {Topic::things};
  if (plan.topics != std::vector{Topic::things}) plan.odds.erase(Fault::restore);
  plan.protobuf = dice.percent(50);
  if (plan.shards > 1 && dice.percent(70)) plan.shard_by = {ShardBy::ns};
  if (plan.shards > 1 && dice.percent(20)) {
    plan.shard_by = {ShardBy::key, ShardBy::ns};
    // A replica that disagrees with the leader is no successor to one that has lost its rights.
    plan.odds.erase(Fault::lost_rights);
  }
  // Those loops withdraw the identities of a namespace that leaves, which their rules forbid.
  plan.selects_namespaces =
      dice.percent(40) && std::ranges::count(plan.topics, Topic::workload_identity) == 0;
  if (plan.selects_namespaces) plan.odds[Fault::relabelled] = 5 + dice.below(30);
  // A namespace that is refused is taken to be so for every replica, and none gives way for it.
  if (plan.selects_namespaces && plan.replicas > 1) plan.odds.erase(Fault::lost_rights);
  return plan;
}

Outcome simulate(const Plan& plan) { return Simulation{plan}.run(); }

}  // namespace keelson::simulation
