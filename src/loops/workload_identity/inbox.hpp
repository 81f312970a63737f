#pragma once
#include <keelson/controller.hpp>
#include <keelson/mailbox.hpp>
#include "loops/workload_identity/verdicts.hpp"

#include <vector>

namespace keelson::loops::workload_identity {

/// Carries verdicts to a control loop. Each one wakes a key that stands for the inbox, so the loop
/// reads them on its own strand and shares no state with the sender. It is a cheap shared handle.
class VerdictInbox {
 public:
  VerdictInbox(Controller receiver, Key key)
      : receiver_(std::move(receiver)), key_(std::move(key)) {}

  /// Never blocks: a verdict that still waits gives way to a later one on the same account.
  void send(Verdict verdict) const;

  /// All that waits, which may be nothing. Only the reconcile of the inbox's key may call this.
  [[nodiscard]] Task<Result<std::vector<Verdict>>> take() const;

 private:
  Mailbox<Verdict> mailbox_;
  Controller receiver_;
  Key key_;
};

}  // namespace keelson::loops::workload_identity
