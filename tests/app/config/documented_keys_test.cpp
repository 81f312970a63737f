#include "documented_keys.hpp"
#include "app/config/toml.hpp"
#include "sample_loops.hpp"
#include "support/paths.hpp"

namespace keelson::test::documented_keys {

TEST_CASE("config.toml shows every key", "[config]") {
  const ConfigFile file{all_turned_on()};
  const app::ConfigDocument document = must(app::read_config_file(file.path));
  std::set<std::string> shown;
  for (const auto& setting : document.settings) shown.insert(setting.key());
  for (const auto& mention : document.tables) shown.insert(mention.table);

  const app::Configuration blank;
  for (const app::Keys* table : blank.tables()) {
    if (table->table().starts_with("loops.sample-")) continue;
    CAPTURE(table->table());
    CHECK(shown.contains(table->table()));
    for (const std::string& name : table->names()) {
      CAPTURE(name);
      const bool for_every_loop =
          table->table().starts_with("loops.") && shown.contains("loops.sample-widgets." + name);
      CHECK((for_every_loop || shown.contains(table->table() + '.' + name)));
    }
  }
}

TEST_CASE("only the loops that share state stay with the leader", "[config]") {
  std::set<std::string_view> unsharded;
  for (const auto& [name, entry] : app::Registry<app::Loop>::all()) {
    if (!name.starts_with("sample-") && !entry.make()->defaults().sharded) unsharded.insert(name);
  }
  CHECK(unsharded == std::set<std::string_view>{"node-syncer", "service-account-verifier"});
}

TEST_CASE("every value in config.toml is one that its key takes", "[config]") {
  CHECK(must(ConfigFile{all_turned_on()}.load({}, {"sample-widgets"}))->loops().size() == 1);
}

TEST_CASE("config.toml shows the runtime's true defaults", "[config]") {
  const auto values = [](const app::RuntimeSettings& all) {
    const auto& manager = all.manager;
    const auto& lease = all.election;
    return std::tuple{all.threads,
                      manager.offload_threads,
                      manager.namespaces,
                      manager.grace_period,
                      manager.request_timeout,
                      manager.watch_tuning.streaming_lists,
                      manager.watch_tuning.page_size,
                      manager.listen,
                      all.elect,
                      lease.ns,
                      lease.name,
                      lease.identity,
                      lease.lease_duration,
                      lease.renew_deadline,
                      lease.retry_period,
                      lease.shards,
                      all.log_level,
                      all.log_format};
  };
  const auto loaded = must(app::Configuration::load(
      {.file = source_root() / "config.toml", .controllers = {"sample-widgets"}}));
  CHECK((values(loaded->runtime()) == values({})));
}

}  // namespace keelson::test::documented_keys
