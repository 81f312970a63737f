#include <keelson/client.hpp>
#include <keelson/kinds/core.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/simulated_server.hpp>

int main() {
  using namespace keelson;
  const testkit::Runner runner;
  testkit::SimulatedServer server;
  const Client client = Client::create(runner.executor(), server.config()).value();

  ConfigMap settings;
  settings.metadata.name = "settings";
  server.put(settings);
  server.fail({.verb = "get"}, 403);
  const bool refused =
      runner.run(client.get<ConfigMap>({"default", "settings"})).is(Errc::forbidden);
  const bool found = runner.run(client.get<ConfigMap>({"default", "settings"})).has_value();
  return refused && found ? 0 : 1;
}
