#pragma once
#include <keelson/controller.hpp>
#include "actors/election/election_state.hpp"
#include "actors/reconcile/offload_pool.hpp"
#include "actors/reconcile/pending_writes.hpp"
#include "net/client/client_core.hpp"

#include <functional>
#include <memory>

namespace keelson::detail {

/// What a manager lends to all of its controllers and tasks.
struct Services {
  Client client;
  EventRecorder events;
  std::shared_ptr<OffloadPool> pool;
  std::vector<std::shared_ptr<Informer>> informers;
  /// Those that no controller declared, so that any may be reading them.
  std::vector<std::shared_ptr<Informer>> undeclared;
  std::shared_ptr<ElectionState> election_state;  ///< Null without an election.
  /// Whether a write that belongs to no shard may start at this instant.
  std::function<Result<void>()> admit;
};

/// What all the runs of one controller, or one task, share.
struct LoopContext {
  /// `own` are the watches that answer first where a kind has several.
  LoopContext(std::string loop_name, Services shared, ControllerOptions settings,
              const std::vector<std::shared_ptr<Informer>>& own = {}, Readers reader_bit = 0);

  std::string name;
  Services services;  ///< Its client is this workplace's own.
  ControllerOptions options;
  Readers reader;
  PendingWrites writes;

  [[nodiscard]] const ClientCore& client() const { return *ClientAccess::core(services.client); }
  [[nodiscard]] const Logger& log() const { return client().options.log; }
  [[nodiscard]] TimePoint now() const { return client().options.clock->now(); }
};

/// One reconcile of one key: the state behind a `Context`, and the scope of its writes.
class ReconcileScope final : public WriteScope {
 public:
  /// `term` is that of the key's shard, if its controller's keys are shared out.
  ReconcileScope(std::shared_ptr<LoopContext> loop, Key key, unsigned failures,
                 std::shared_ptr<const Term> term = nullptr)
      : loop_(std::move(loop)), key_(std::move(key)), failures_(failures), term_(std::move(term)) {}

  [[nodiscard]] LoopContext& loop() const { return *loop_; }
  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] unsigned failures() const { return failures_; }

  [[nodiscard]] Result<void> admit() const override;
  void wrote(const Target& target, WriteKind kind, const Result<std::string>& reply) override;
  Ref<Entry> cached_at(const Target& target, std::string_view version) override;
  Task<std::optional<std::string>> idle_apply(const Target* target, const Json* wanted,
                                              std::string field_manager) override;
  void applied(const Target& target, const Json& wanted, std::string_view field_manager,
               std::string_view reply) override;

 private:
  void record(const Kind& kind, const Key& object, const OwnWrite& write) const;
  void record_removals(const Target& target, std::string_view reply) const;
  /// The watches that would hold this very object whole.
  [[nodiscard]] std::vector<Informer*> holders_of(const Target& target) const;

  std::shared_ptr<LoopContext> loop_;
  Key key_;
  unsigned failures_;
  std::shared_ptr<const Term> term_;
};

struct ContextAccess {
  [[nodiscard]] static Context context(std::shared_ptr<ReconcileScope> run) {
    return Context{std::move(run)};
  }
};

}  // namespace keelson::detail
