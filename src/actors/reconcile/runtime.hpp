#pragma once
#include <keelson/controller.hpp>
#include "actors/election/election_state.hpp"
#include "actors/reconcile/cache_view.hpp"
#include "actors/reconcile/offload_pool.hpp"
#include "net/client/client_core.hpp"

namespace keelson::detail {

/// What a running manager lends to its loops and tasks.
///
/// Threads: any. Lifetime: made once for a run, and kept by any `Context` that outlives it.
struct Runtime {
  Runtime(Client shared_client, Cache shared_cache, const ManagerOptions& options,
          const std::string& identity, std::shared_ptr<ElectionState> election_state);

  Client client;
  Cache cache;
  EventRecorder events;
  OffloadPool pool;
  std::shared_ptr<ElectionState> election;  ///< Null without an election.
  /// Only where several loops and tasks have no field manager of their own.
  std::optional<SharedFieldManager> shared_field_manager;
};

/// What all the reconciles of one loop, or one task, share. Threads: as for its members.
struct LoopContext {
  /// The last three are for its `CacheView`.
  LoopContext(std::string loop_name, std::shared_ptr<Runtime> shared, ControllerOptions settings,
              Informers own = {}, Readers reader = 0, std::function<Informers()> added = {});

  std::string name;
  std::shared_ptr<Runtime> runtime;
  ControllerOptions options;
  Client client;  ///< With connections of its own.
  CacheView view;
  bool writes_in_any_replica = false;  ///< In any that has shards, and not only in the leader.

  [[nodiscard]] const ClientCore& core() const { return *ClientAccess::core(client); }
  [[nodiscard]] const Logger& log() const { return core().options.log; }
  [[nodiscard]] TimePoint now() const { return core().options.clock->now(); }
};

}  // namespace keelson::detail
