#include <keelson/testkit/control_plane.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/running_operator.hpp>
#include <keelson/testkit/simulated_server.hpp>
#include "operator/assembly.hpp"
#include "testkit/background_failure.hpp"

#include <fmt/format.h>

namespace keelson::testkit {
namespace {

program::Settings settings_for(const Operator& program, std::vector<std::string> flags,
                               const std::string& webhook_address) {
  flags.insert(flags.begin(), {"--namespace=default", "--health-probe-bind-address=0",
                               "--webhook-bind-address=" + webhook_address});
  return program::read_settings(program, std::move(flags)).value();
}

/// Leaves alone the kinds that the server has, and those that only an optional watch names.
void serve_declared_kinds(SimulatedServer& server, const Operator& program,
                          const Manager& manager) {
  for (const AnyCrd& crd : program.definitions) {
    for (Resource& version : crd.resources()) server.add_kind(std::move(version));
  }
  const detail::ManagerState& state = detail::ManagerAccess::state(manager);
  const detail::Informers& watches = detail::CacheAccess::state(state.cache).declared;
  const detail::DeclaredRights declared = state.with_watches();
  for (const Kind& kind : declared.kinds()) {
    const bool optional = std::ranges::any_of(watches, [&](const auto& informer) {
      return informer->kind() == kind && informer->watch().optional;
    });
    if (optional || server.serves(kind) || kind.version.find_first_of("*,") != std::string::npos)
      continue;
    Resource resource = declared.resource_of(kind).value();
    resource.subresources = {"status"};
    server.add_kind(std::move(resource));
  }
}

}  // namespace

struct RunningOperator::State {
  void start(Manager assembled) {
    manager = std::move(assembled);
    const std::string& name = manager->options().name;
    program::check_rights(
        *manager,
        [this, name](const std::string& missing) {
          failure.add(
              fmt::format("{} made a call that it does not declare: add {}", name, missing));
        },
        program::UndeclaredCalls::refused);
    running = runner.start([this, name]() -> Task<Result<void>> {
      const auto ended = co_await manager->run();
      if (!ended && !ended.is(Errc::cancelled))
        failure.add(fmt::format("{} stopped: {}", name, ended.error().text()));
      co_return Result<void>{};
    });
    if (eventually([&] { return manager->status().ready(); })) return;
    std::string problems;
    for (const HealthCheck& check : manager->status().readiness) problems += ' ' + check.problem;
    throw std::runtime_error{fmt::format("{} never became ready:{}", name, problems)};
  }

  int exceptions = std::uncaught_exceptions();
  BackgroundFailure failure;
  ReservedPort webhook_port;
  Runner runner{2};
  std::optional<Manager> manager;
  std::optional<Background> running;
};

RunningOperator::RunningOperator(const Operator& program, SimulatedServer& server,
                                 const std::vector<std::string>& flags)
    : state_(std::make_unique<State>()) {
  Manager assembled =
      program::assemble(program, settings_for(program, flags, "0"), server.transport()).value();
  serve_declared_kinds(server, program, assembled);
  state_->start(std::move(assembled));
}

RunningOperator::RunningOperator(const Operator& program, const ControlPlane& cluster,
                                 const std::vector<std::string>& flags)
    : state_(std::make_unique<State>()) {
  const std::string address = state_->webhook_port.address();
  std::vector<std::string> arguments = flags;
  arguments.push_back("--webhook-url=https://" + address);
  std::string manifests;
  const std::vector<Json> objects = manifests_of(program, std::move(arguments)).value();
  for (const Json& object : objects) manifests += to_text(object) + '\n';
  cluster.apply(std::move(manifests));

  program::Settings settings = settings_for(program, flags, address);
  settings.leader_elect = true;
  state_->start(
      program::assemble(program, settings, cluster.config_for_account({settings.ns, program.name}))
          .value());
}

RunningOperator::~RunningOperator() noexcept(false) {
  if (std::uncaught_exceptions() == state_->exceptions) stop();
}

const Manager& RunningOperator::manager() const { return *state_->manager; }

void RunningOperator::stop() {
  state_->manager->stop();
  state_->running->join().value();
  state_->failure.throw_own();
}

}  // namespace keelson::testkit
