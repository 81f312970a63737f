#pragma once
#include "actors/reconcile/runtime.hpp"

namespace keelson::detail {

/// One reconcile of one key: the state behind a `Context`, and the scope of its writes.
/// Threads: any. Lifetime: its `Context` and clients share it.
class ReconcileScope final : public WriteScope {
 public:
  /// `term` is that of the key's shard, if its controller's keys are shared out.
  ReconcileScope(std::shared_ptr<LoopContext> loop, Key key, unsigned failures,
                 std::shared_ptr<const Term> term = nullptr)
      : loop_(std::move(loop)), key_(std::move(key)), failures_(failures), term_(std::move(term)) {}

  [[nodiscard]] LoopContext& loop() const { return *loop_; }
  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] unsigned failures() const { return failures_; }
  /// When the Lease that it runs under was taken. What it reads must be no older.
  [[nodiscard]] Moment lease_began() const;

  [[nodiscard]] Result<void> admit() const override;
  void wrote(const Target& target, WriteKind kind, const Result<std::string>& reply) override;
  Ref<Entry> cached_at(const Target& target, std::string_view version) override;
  std::string applier(const Target& target, const Json& wanted) override;
  Task<std::optional<std::string>> idle_apply(const Target* target, const Json* wanted,
                                              std::string field_manager) override;
  void applied(const Target& target, const Json& wanted, std::string_view field_manager,
               std::string_view reply) override;

 private:
  void record(const Kind& kind, const Key& object, const OwnWrite& write) const;
  void record_removals(const Target& target, std::string_view reply) const;
  /// The watches that would hold this very object whole.
  [[nodiscard]] Informers holders_of(const Target& target) const;

  std::shared_ptr<LoopContext> loop_;
  Key key_;
  unsigned failures_;
  std::shared_ptr<const Term> term_;
};

struct ContextAccess {
  [[nodiscard]] static Context context(std::shared_ptr<ReconcileScope> run) {
    return Context{std::move(run)};
  }
  static void report_undecodable(const Context& context, const Entry& entry, const Error& error) {
    context.report_undecodable(entry, error);
  }
};

}  // namespace keelson::detail
