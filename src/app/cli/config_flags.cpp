#include "app/cli/config_flags.hpp"

namespace keelson::app {

void declare_config_flags(Flags& flags, ConfigRequest& request) {
  std::string loops = "The loops to run; otherwise those with a table in the configuration:";
  std::vector<std::string> names;
  for (const auto& [name, entry] : Registry<Loop>::all()) {
    names.emplace_back(name);
    loops.append("\n  ").append(name).append(": ").append(entry.about.summary);
  }
  flags.path("--config", request.file, "The configuration, as a TOML file");
  flags.list("--controllers", "A,B", request.controllers, loops).candidates = std::move(names);
  flags.add({.names = "--set",
             .value_name = "KEY=VALUE",
             .help = "Overrides one key of the configuration",
             .takes = Flag::Takes::one_each,
             .take = [&request](const std::string& assignment) {
               return store(request.overrides.emplace_back(), Setting::from_assignment(assignment));
             }});
}

}  // namespace keelson::app
