#include "loops/workload_identity/inbox.hpp"

namespace keelson::loops::workload_identity {

void VerdictInbox::send(Verdict verdict) const {
  const std::size_t account = std::hash<Key>{}(verdict.claim.account);
  mailbox_.merge(account, std::move(verdict), [](Verdict& earlier, const Verdict& later) {
    if (earlier.claim.account != later.claim.account) return false;
    earlier = later;
    return true;
  });
  receiver_.wake(key_, "a verdict");
}

Task<Result<std::vector<Verdict>>> VerdictInbox::take() const {
  std::vector<Verdict> verdicts;
  if (mailbox_.size() == 0) co_return verdicts;
  if (auto received = co_await mailbox_.receive(&verdicts); !received) co_return received.error();
  co_return verdicts;
}

}  // namespace keelson::loops::workload_identity
