#pragma once
#include <keelson/cache.hpp>
#include <keelson/election.hpp>
#include <keelson/predicate.hpp>
#include <keelson/sync.hpp>

/// \file
/// What the elector and the shard elector share.

namespace keelson::detail {

/// Connections that no controller can crowd, and a timeout that leaves room for a second try.
[[nodiscard]] Client lease_client(const Client& client, const ElectionOptions& election,
                                  std::size_t connections);

/// Runs `task` beside a watch of Leases that opens `nudge` at each change that `matters`. The watch
/// only makes a handover quick: without the right to watch, polling still gets there.
[[nodiscard]] Task<Result<void>> with_lease_watch(Client client, Watch which, Predicate matters,
                                                  Gate nudge, Task<Result<void>> task);

/// Waits until `when` or a nudge, and closes the gate again. Errors: `cancelled`.
[[nodiscard]] Task<Result<void>> pause_until(TimePoint when, Gate nudge,
                                             std::shared_ptr<Clock> clock);

/// Whether a write failed only because another replica's came first.
[[nodiscard]] inline bool is_outbid(const Error& error) {
  return error.code == Errc::conflict || error.code == Errc::already_exists;
}

}  // namespace keelson::detail
