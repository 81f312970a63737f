#include "app/cli/with_client.hpp"

#include <keelson/sync.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include <csignal>

namespace keelson::app {

Result<void> with_client(const ClusterChoice& choice, ClientOptions options,
                         std::function<Task<Result<void>>(Client)> work,
                         std::function<void(int)> on_signal) {
  const auto cluster = ClusterConfig::discover(choice);
  if (!cluster) return cluster.error();
  boost::asio::io_context io{1};
  const auto client = Client::create(io.get_executor(), *cluster, std::move(options));
  if (!client) return client.error();

  Result<void> outcome;
  const TaskGroup group;
  boost::asio::signal_set signals{io};
  if (on_signal) {
    signals.add(SIGINT);
    signals.add(SIGTERM);
    signals.async_wait([&](const boost::system::error_code& failure, int number) {
      if (failure) return;
      on_signal(number);
      signals.clear();  // A second one ends the process at once.
      group.cancel();
    });
  }
  group.spawn(io.get_executor(), work(*client));
  boost::asio::co_spawn(io, group.join(),
                        [&](const std::exception_ptr& thrown, Result<void> result) {
                          if (thrown) std::rethrow_exception(thrown);
                          outcome = std::move(result);
                          io.stop();  // Idle connections would keep it running.
                        });
  io.run();
  return outcome;
}

}  // namespace keelson::app
