#pragma once
#include <keelson/manager.hpp>
#include "actors/controller/control_loop.hpp"
#include "actors/election/election_state.hpp"

#include <variant>

namespace keelson::detail {

struct ManagedTask {
  std::string name;
  Phase phase = Phase::always;
  std::function<Task<Result<void>>(Context)> body;
};

struct ReadinessCheck {
  std::string name;
  std::function<Result<void>()> check;
};

/// All that was declared on a manager, and what can be asked of it from any thread.
struct ManagerState {
  using Server = std::variant<ClusterConfig, std::shared_ptr<Transport>>;
  ManagerState(Server way_in, ManagerOptions settings);
  ManagerState(const ManagerState&) = delete;
  ManagerState& operator=(const ManagerState&) = delete;
  ~ManagerState();

  Server server;
  ManagerOptions options;
  std::string identity;
  Cache cache;
  std::shared_ptr<DeclaredRights> rights;
  /// If set, every request goes through the transport that this makes of the real one.
  std::function<std::shared_ptr<Transport>(std::shared_ptr<Transport>)> wrap_transport;
  std::vector<std::shared_ptr<ControlLoop>> loops;
  std::vector<ManagedTask> tasks;
  std::vector<ReadinessCheck> checks;

  std::atomic<bool> started = false;
  std::shared_ptr<ElectionState> election_state;  ///< Null without an election.
  Gate stopping;

  [[nodiscard]] ManagerStatus status() const;
  /// Its election's options, with the defaults filled in.
  [[nodiscard]] ElectionOptions election() const;
  /// `rights`, and those of its watches.
  [[nodiscard]] DeclaredRights with_watches() const;
};

/// The runtime's way into a `Manager`.
struct ManagerAccess {
  [[nodiscard]] static ManagerState& state(const Manager& manager) { return *manager.state_; }
};

/// Keeps the `keelson_watch_*` series current for as long as the result is held.
[[nodiscard]] std::shared_ptr<void> export_watch_metrics(const Metrics& metrics,
                                                         const Cache& cache);

/// The same for `keelson_shard_objects`.
[[nodiscard]] std::shared_ptr<void> export_shard_metrics(const ManagerState& state);

/// Errors: `bad_input`.
[[nodiscard]] Result<void> check_declarations(const ManagerState& state);

/// One whole life of a manager, from its first connection to its last.
[[nodiscard]] Task<Result<void>> run_manager(std::shared_ptr<ManagerState> state);

}  // namespace keelson::detail
