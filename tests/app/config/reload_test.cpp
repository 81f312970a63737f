#include "app/run/reload.hpp"

#include "sample_loops.hpp"

namespace keelson::test::reloading {

struct Running {
  ConfigFile file{"[loops.sample-widgets]\nconcurrency = 2"};
  std::unique_ptr<app::Configuration> started = must(file.load());
  std::string logged;
  Logger log{[this](const LogRecord& record) {
    logged += record.message;
    for (const auto& field : record.fields) logged += " " + field.value;
    logged += '\n';
  }};
  std::map<std::string, std::size_t> limits;

  void reload_as(std::string_view text, std::vector<app::Setting> overrides = {}) {
    file.folder.write("k.toml", text);
    app::reload({.file = file.path, .overrides = std::move(overrides)}, *started,
                {log, [this](std::string_view loop, std::size_t limit) {
                   limits[std::string{loop}] = limit;
                 }});
  }
};

TEST_CASE_METHOD(Running, "a reload applies concurrency and the log level", "[reload]") {
  reload_as("[log]\nlevel = 'debug'\n[loops.sample-widgets]\nconcurrency = 5");
  CHECK(limits.at("sample-widgets") == 5);
  CHECK(log.enabled(LogLevel::debug));
  CHECK_FALSE(contains(logged, "restart"));

  reload_as("[loops.sample-widgets]");
  CHECK(limits.at("sample-widgets") == 7);
  CHECK_FALSE(log.enabled(LogLevel::debug));
}

TEST_CASE_METHOD(Running, "a bad file changes nothing, not even its good keys", "[reload]") {
  reload_as("[log]\nlevel = 'debug'\n[loops.sample-widgets]\nconcurrency = 5\nport = 0");
  CHECK(limits.empty());
  CHECK_FALSE(log.enabled(LogLevel::debug));
  CHECK(contains(logged, "k.toml:5: loops.sample-widgets.port"));
}

TEST_CASE_METHOD(Running, "--set still wins after a reload", "[reload]") {
  reload_as("[loops.sample-widgets]\nconcurrency = 5",
            {app::Setting::of("loops.sample-widgets.concurrency", 3, "--set")});
  CHECK(limits.at("sample-widgets") == 3);
}

TEST_CASE_METHOD(Running, "a reload names the changes that it cannot apply", "[reload]") {
  reload_as("[runtime]\nthreads = 1\n[loops.sample-gadgets]\naccount_id = '1'");
  CHECK(limits.empty());
  for (const char* change :
       {"runtime.threads", "[loops.sample-gadgets]", "[loops.sample-widgets]"}) {
    CHECK(contains(logged, change));
  }
}

}  // namespace keelson::test::reloading
