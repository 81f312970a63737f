#include "actors/election/lease_io.hpp"

#include <keelson/kinds/coordination.hpp>
#include "net/client/client_core.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::detail {

Client lease_client(const Client& client, const ElectionOptions& election,
                    std::size_t connections) {
  ClientOptions options = ClientAccess::core(client)->options;
  options.max_connections = connections;
  options.rate.reset();
  options.timeout = std::max<Duration>(std::min(election.renew_deadline / 2, options.timeout),
                                       std::chrono::seconds{1});
  options.log = options.log.with("lease", Key{election.ns, election.name}.text());
  return ClientAccess::fork(client, std::move(options));
}

Task<Result<void>> with_lease_watch(Client client, Watch which, Predicate matters, Gate nudge,
                                    Task<Result<void>> task) {
  which.pointers = matters.pointers;
  Cache cache;
  cache.watch<Lease>(std::move(which)).observe({.changed = [matters, nudge](const Change& change) {
    if (!matters.test || matters.test(change)) nudge.open();
  }});
  const TaskGroup watching;
  watching.spawn(co_await boost::asio::this_coro::executor, cache.run(std::move(client)));
  auto outcome = co_await std::move(task);
  watching.cancel();
  std::ignore = co_await watching.join();
  co_return outcome;
}

Task<Result<void>> pause_until(TimePoint when, Gate nudge, std::shared_ptr<Clock> clock) {
  const auto waited = co_await nudge.wait_for(when - clock->now(), clock);
  nudge.close();
  co_return waited.is(Errc::timed_out) ? Result<void>{} : waited;
}

}  // namespace keelson::detail
