#include "site.hpp"
using namespace keelson;

int main(int argc, char** argv) {
  if (argc != 4) return exit_with({Errc::bad_input, "usage: site-operator HOST:PORT CERT KEY"});
  auto cluster = ClusterConfig::discover();
  if (!cluster) return exit_with(cluster.error());

  Manager manager{*cluster, {.name = "site-operator", .election = ElectionOptions{}}};
  sites::add_controller(manager);
  sites::webhooks().add_to(
      manager, {.listen = argv[1], .certificate = {.file = argv[2]}, .key = {.file = argv[3]}});
  return run_until_signal(manager);
}
