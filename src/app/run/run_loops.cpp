#include "app/run/run_loops.hpp"

#include "actors/manager/listener.hpp"
#include "app/run/reload.hpp"

namespace keelson::app {
namespace {

using ControllersByLoop = std::map<std::string_view, Controllers>;

ManagerOptions manager_options(const RuntimeSettings& runtime, bool dry_run) {
  ManagerOptions options = runtime.manager;
  if (runtime.elect) options.election = runtime.election;
  if (runtime.metrics_secure) options.listen.clear();  // It would serve /metrics to anyone.
  options.dry_run = dry_run;
  options.log = Logger{runtime.log_format, runtime.log_level};
  return options;
}

void add_listeners(Manager& manager, const RuntimeSettings& runtime) {
  using enum detail::OperationsRoutes;
  if (runtime.metrics_secure) {
    if (!runtime.manager.listen.empty())
      detail::add_listener(manager, runtime.manager.listen, all_but_metrics, "http.listen");
    detail::add_secure_metrics(manager, runtime.metrics_listen,
                               {runtime.metrics_cert, runtime.metrics_key}, "http.metrics_listen");
  } else if (!runtime.metrics_listen.empty()) {
    detail::add_listener(manager, runtime.metrics_listen, only_metrics, "http.metrics_listen");
  }
}

Result<ControllersByLoop> install_loops(const Configuration& configuration, Manager& manager,
                                        const ClusterConfig& cluster, SharedObjects& shared,
                                        bool will_run) {
  ControllersByLoop controllers;
  for (const ConfiguredLoop* loop : configuration.loops()) {
    const Keys& keys = loop->keys();
    auto installed = loop->loop().install({.manager = manager,
                                           .cluster = cluster,
                                           .options = loop->options(),
                                           .keys = keys,
                                           .shared = shared,
                                           .will_run = will_run});
    if (!installed) {
      const Error& error = installed.error();
      const bool placed = error.doing.find(keys.table()) != std::string::npos;
      return placed ? error : keys.invalid("", error.text());
    }
    controllers.emplace(loop->name(), std::move(*installed));
  }
  return controllers;
}

}  // namespace

Result<rbac::Rights> rights_of_loops(const Configuration& configuration) {
  SharedObjects shared;
  const ClusterConfig nowhere;
  const ManagerOptions& given = configuration.runtime().manager;
  Manager manager{nowhere,
                  {.namespaces = given.namespaces, .namespace_selector = given.namespace_selector}};
  const auto installed = install_loops(configuration, manager, nowhere, shared, false);
  add_listeners(manager, configuration.runtime());
  return installed ? manager.rights() : installed.error();
}

Result<int> run_loops(const RunRequest& request) {
  const auto loaded = Configuration::load(request.config);
  if (!loaded) return loaded.error();
  const Configuration& configuration = **loaded;
  const auto cluster = ClusterConfig::discover(request.cluster);
  if (!cluster) return cluster.error();

  SharedObjects shared;
  Manager manager{*cluster, manager_options(configuration.runtime(), request.dry_run)};
  const auto controllers = install_loops(configuration, manager, *cluster, shared, true);
  if (!controllers) return controllers.error();
  add_listeners(manager, configuration.runtime());
  if (request.extend) request.extend(manager);

  const Adjustable process{.log = manager.options().log,
                           .set_concurrency = [&](std::string_view loop, std::size_t limit) {
                             for (const auto& each : controllers->at(loop))
                               each.set_concurrency(limit);
                           }};
  return run_until_signal(manager, {.threads = configuration.runtime().threads, .on_hangup = [&] {
                                      reload(request.config, configuration, process);
                                    }});
}

}  // namespace keelson::app
