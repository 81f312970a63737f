#include "operator/assembly.hpp"
#include "operator/manifests.hpp"

#include <iostream>

namespace keelson {
namespace program {
namespace {

Result<int> print(const std::string& text) {
  if (std::cout << text << std::flush) return 0;
  return Error{Errc::failed, "standard output cannot be written"};
}

Result<int> print_manifests(const Operator& program, const Settings& settings) {
  const auto objects = manifests_for(program, settings);
  if (!objects) return objects.error();
  if (settings.image.empty() && settings.part == Part::all && settings.webhook_url.empty()) {
    settings.log.value_or(program.options.log)
        .warning("no registry has " + default_image(program) + ": build it and give --image");
  }
  std::string text;
  for (const Json& object : *objects) text += "---\n" + to_yaml(object);
  return print(text);
}

Result<int> run_controllers(const Operator& program, Settings settings) {
  const auto cluster = ClusterConfig::discover(settings.cluster);
  if (!cluster) return cluster.error();
  settings.ns = own_namespace(settings, *cluster);
  auto manager = assemble(program, settings, *cluster);
  if (!manager) return manager.error();
  // An administrator's kubeconfig would hide the mistake until the program is deployed.
  check_rights(
      *manager,
      [log = manager->options().log](const std::string& missing) {
        log.warning(
            "a call is not covered by the declarations, so its ServiceAccount may not make it",
            {{"add", missing}});
      },
      UndeclaredCalls::sent);
  return run_until_signal(*manager);
}

Result<int> run_command(const Operator& program, std::vector<std::string> arguments) {
  auto settings = read_settings(program, std::move(arguments));
  if (!settings) return settings.error();
  if (settings->help) return print(usage_text(program, settings->command));
  if (settings->command == Command::manifests) return print_manifests(program, *settings);
  return run_controllers(program, std::move(*settings));
}

}  // namespace
}  // namespace program

int run_operator(const Operator& program, int argc, const char* const* argv) {
  const auto code = program::run_command(program, {argv + std::min(argc, 1), argv + argc});
  return code ? *code : exit_with(code.error());
}

Result<std::vector<Json>> manifests_of(const Operator& program,
                                       std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "manifests");
  const auto settings = program::read_settings(program, std::move(arguments));
  if (!settings) return settings.error();
  return program::manifests_for(program, *settings);
}

}  // namespace keelson
