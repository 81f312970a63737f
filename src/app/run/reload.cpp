#include "app/run/reload.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::app {
namespace {

std::vector<std::string> awaiting_restart(const Configuration& running,
                                          const Configuration& fresh) {
  std::vector<std::string> changes = changed_keys(running, fresh);
  std::erase_if(changes, [](const std::string& key) {
    return key == "log.level" || key.ends_with(".concurrency");
  });
  for (const auto& known : Registry<Loop>::all()) {
    if (running.runs(known.first) != fresh.runs(known.first)) {
      changes.push_back(fmt::format("[loops.{}]", known.first));
    }
  }
  return changes;
}

}  // namespace

void reload(const ConfigRequest& request, const Configuration& running, const Adjustable& process) {
  const auto loaded = Configuration::load(request);
  if (!loaded) {
    process.log.error("the configuration was not reloaded, and the old settings stay",
                      {{"error", loaded.error().text()}});
    return;
  }
  const Configuration& fresh = **loaded;
  process.log.set_level(fresh.runtime().log_level);
  std::vector<std::string> limits;
  for (const ConfiguredLoop* loop : fresh.loops()) {
    if (!running.runs(loop->name())) continue;
    process.set_concurrency(loop->name(), loop->options().concurrency);
    limits.push_back(fmt::format("{}:{}", loop->name(), loop->options().concurrency));
  }
  if (const auto waiting = awaiting_restart(running, fresh); !waiting.empty()) {
    process.log.warning("some changes need a restart", {{"keys", join(waiting, ",")}});
  }
  process.log.info("reloaded the configuration", {{"concurrency", join(limits, ",")}});
}

}  // namespace keelson::app
