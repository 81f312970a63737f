#include <keelson/manager.hpp>
#include "actors/cache/cache_state.hpp"
#include "actors/manager/manager_state.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <boost/asio/this_coro.hpp>

#include <random>
#include <stdexcept>

namespace keelson {
namespace {

using detail::ManagerState;

/// Two processes on one host, or one restarted, must never pass for each other.
std::string new_identity() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::random_device random;
  return fmt::format("{}_{:08x}{:08x}", host.data(), random(), random());
}

void require_unstarted(const ManagerState& state, const std::string& what) {
  if (state.started) throw std::logic_error{what + " was added after run()"};
}

Task<Result<void>> run_on_own_strand(std::shared_ptr<ManagerState> state) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  co_return co_await run_on(new_strand(executor), detail::run_manager(std::move(state)));
}

}  // namespace

ManagerState::ManagerState(Server way_in, ManagerOptions settings)
    : server(std::move(way_in)),
      options(std::move(settings)),
      identity(options.election && !options.election->identity.empty() ? options.election->identity
                                                                       : new_identity()),
      cache({.namespaces = options.namespaces,
             .tuning = options.watch_tuning,
             .namespace_selector = options.namespace_selector}),
      rights(std::make_shared<DeclaredRights>(CacheAccess::state(cache).options.namespaces)) {
  if (options.election && !options.dry_run)
    election_state =
        std::make_shared<ElectionState>(Sharding::of(*options.election), options.clock);
}

ManagerState::~ManagerState() {
  for (const auto& loop : loops) loop->disconnect();
}

ElectionOptions ManagerState::election() const {
  ElectionOptions election = options.election.value_or(ElectionOptions{});
  election.identity = identity;
  if (election.name.empty()) election.name = options.name;
  const auto* cluster = std::get_if<ClusterConfig>(&server);
  if (election.ns.empty() && cluster != nullptr) election.ns = cluster->default_namespace;
  if (election.ns.empty()) election.ns = "default";
  return election;
}

detail::DeclaredRights ManagerState::with_watches() const {
  DeclaredRights all = *rights;
  for (const auto& informer : CacheAccess::state(cache).declared)
    all.grant(*informer, {rbac::list, rbac::watch});
  return all;
}

Manager::Manager(ClusterConfig cluster, ManagerOptions options)
    : state_(std::make_shared<ManagerState>(std::move(cluster), std::move(options))) {}

Manager::Manager(std::shared_ptr<Transport> transport, ManagerOptions options)
    : state_(std::make_shared<ManagerState>(std::move(transport), std::move(options))) {}

std::shared_ptr<detail::ControlLoop> Manager::add_loop(std::string name, Kind kind, Watch watch) {
  require_unstarted(*state_, "controller " + name);
  detail::LoopPlan plan{.name = std::move(name), .cache = state_->cache, .rights = state_->rights};
  if (kind != Kind{}) {
    detail::CacheState& cache = detail::CacheAccess::state(state_->cache);
    plan.sources.push_back({.informer = cache.informer_for(std::move(kind), std::move(watch))});
  }
  return state_->loops.emplace_back(
      std::make_shared<detail::ControlLoop>(std::move(plan), state_->options.clock));
}

ControllerBuilder<Object> Manager::control_keys(std::string name) {
  return control(std::move(name), Kind{});
}

Store<Object> Manager::watch(Kind kind, Watch what) {
  return state_->cache.watch(std::move(kind), std::move(what));
}

void Manager::add_task(std::string name, Phase phase,
                       std::function<Task<Result<void>>(Context)> task) {
  require_unstarted(*state_, "task " + name);
  state_->tasks.push_back({std::move(name), phase, std::move(task)});
}

void Manager::may(Kind kind, rbac::Verbs verbs, rbac::Only only) {
  require_unstarted(*state_, "a right");
  state_->rights->grant(std::move(kind), std::move(verbs), std::move(only));
}

void Manager::may(rbac::Right right) {
  require_unstarted(*state_, "a right");
  state_->rights->grant(std::move(right));
}

void Manager::describe(Resource resource) {
  if (!state_->started) state_->rights->describe(resource);
}

Result<rbac::Rights> Manager::rights() const {
  auto rights = state_->with_watches().rights();
  if (rights && state_->options.election)
    std::ranges::move(rbac::for_election(state_->election()), std::back_inserter(*rights));
  return rights;
}

void Manager::add_readiness_check(std::string name, std::function<Result<void>()> check) {
  require_unstarted(*state_, "check " + name);
  state_->checks.push_back({std::move(name), std::move(check)});
}

Task<Result<void>> Manager::run() const { return run_on_own_strand(state_); }

void Manager::stop() const { state_->stopping.open(); }

bool Manager::stopping() const { return state_->stopping.is_open(); }

ManagerStatus Manager::status() const { return state_->status(); }

const ManagerOptions& Manager::options() const { return state_->options; }

}  // namespace keelson
