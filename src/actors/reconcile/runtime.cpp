#include "actors/reconcile/runtime.hpp"

namespace keelson::detail {
namespace {

Client client_for(const Client& shared, const std::string& loop, const ControllerOptions& options) {
  ClientOptions own = ClientAccess::core(shared)->options;
  if (!options.field_manager.empty()) own.field_manager = options.field_manager;
  own.max_connections = options.concurrency;
  own.rate = options.rate;
  own.log = own.log.with("controller", loop);
  return ClientAccess::fork(shared, std::move(own));
}

}  // namespace

Runtime::Runtime(Client shared_client, Cache shared_cache, const ManagerOptions& options,
                 const std::string& identity, std::shared_ptr<ElectionState> election_state)
    : client(std::move(shared_client)),
      cache(std::move(shared_cache)),
      events(identity, options.log, options.clock),
      pool(options.offload_threads > 0 ? options.offload_threads : usable_cpus()),
      election(std::move(election_state)) {}

LoopContext::LoopContext(std::string loop_name, std::shared_ptr<Runtime> shared,
                         ControllerOptions settings, Informers own, Readers reader,
                         std::function<Informers()> added)
    : name(std::move(loop_name)),
      runtime(std::move(shared)),
      options(std::move(settings)),
      client(client_for(runtime->client, name, options)),
      view(runtime->cache, std::move(own), reader, std::move(added)) {}

}  // namespace keelson::detail
