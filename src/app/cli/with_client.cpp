#include "app/cli/with_client.hpp"

#include <keelson/sync.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

namespace keelson::app {

Result<void> with_client(const ClusterChoice& choice, ClientOptions options,
                         std::function<Task<Result<void>>(Client)> work) {
  const auto cluster = ClusterConfig::discover(choice);
  if (!cluster) return cluster.error();
  boost::asio::io_context io{1};
  const auto client = Client::create(io.get_executor(), *cluster, std::move(options));
  if (!client) return client.error();

  Result<void> outcome;
  boost::asio::co_spawn(io, run_on(io.get_executor(), work(*client)),
                        [&](const std::exception_ptr& thrown, Result<void> result) {
                          if (thrown) std::rethrow_exception(thrown);
                          outcome = std::move(result);
                          io.stop();  // Idle connections would keep it running.
                        });
  io.run();
  return outcome;
}

}  // namespace keelson::app
