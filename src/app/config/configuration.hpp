#pragma once
#include <filesystem>
#include <memory>
#include <string>
#include <vector>
#include "app/config/keys.hpp"
#include "app/run/loop.hpp"

namespace keelson::app {

enum class Purpose : std::uint8_t {
  run,
  deploy,    ///< The loops must be able to run, given the files that they presume.
  describe,  ///< Required keys may be missing.
};

/// Where a configuration comes from.
struct ConfigRequest {
  std::filesystem::path file;            ///< Empty: none.
  std::vector<std::string> controllers;  ///< The loops to run. Empty: those with a table.
  std::vector<Setting> overrides;        ///< Each replaces the file's value, and earlier ones.
  Purpose purpose = Purpose::run;
};

struct RuntimeSettings {
  std::size_t threads = 1;
  ManagerOptions manager{.listen = "127.0.0.1:8080"};  ///< All but its election and logger.
  std::string metrics_listen;                          ///< Empty: no second listener.
  bool metrics_secure = false;                         ///< Then `manager.listen` has no /metrics.
  std::filesystem::path metrics_cert;
  std::filesystem::path metrics_key;
  bool elect = true;
  ElectionOptions election{.ns = "kube-system", .name = "keelson"};
  LogLevel log_level = LogLevel::info;
  LogFormat log_format = LogFormat::text;
};

/// A loop and its table.
class ConfiguredLoop {
 public:
  explicit ConfiguredLoop(const Registry<Loop>::Entry& entry);
  ConfiguredLoop(const ConfiguredLoop&) = delete;
  ConfiguredLoop& operator=(const ConfiguredLoop&) = delete;
  ~ConfiguredLoop() = default;

  [[nodiscard]] std::string_view name() const { return about_.name; }
  [[nodiscard]] std::string_view needs() const { return about_.needs; }
  [[nodiscard]] Loop& loop() const { return *loop_; }
  [[nodiscard]] Keys& keys() { return keys_; }
  [[nodiscard]] const Keys& keys() const { return keys_; }
  [[nodiscard]] ControllerOptions options() const;
  /// Sets the keys of `Loop::presumed_files`.
  [[nodiscard]] Result<void> presume_files();
  /// Whether it can run as it is configured.
  [[nodiscard]] Result<void> check() const;

 private:
  Loop::About about_;
  std::unique_ptr<Loop> loop_;
  ControllerOptions options_;
  Duration resync_;
  Rate rate_;
  Rate retry_rate_;
  Keys keys_;
};

/// Every key there is, with its value. Keys are bound to its members, so it stays where it is made.
class Configuration {
 public:
  /// All defaults, and no loop chosen.
  Configuration();
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;
  ~Configuration() = default;

  /// Errors: `bad_input`, naming the file, line and key.
  [[nodiscard]] static Result<std::unique_ptr<Configuration>> load(const ConfigRequest& request);

  [[nodiscard]] const RuntimeSettings& runtime() const { return runtime_; }
  /// The loops that run, in the order of their names.
  [[nodiscard]] const std::vector<const ConfiguredLoop*>& loops() const { return chosen_; }
  /// All tables, those of loops that do not run included.
  [[nodiscard]] std::vector<const Keys*> tables() const { return {tables_.begin(), tables_.end()}; }
  /// The runtime's tables, and those of the loops that run.
  [[nodiscard]] std::vector<const Keys*> tables_in_use() const;
  /// One that exists, such as "election".
  [[nodiscard]] const Keys& table(std::string_view name) const { return *find_table(name); }
  [[nodiscard]] bool runs(std::string_view loop) const;

 private:
  [[nodiscard]] Keys* find_table(std::string_view name) const;
  [[nodiscard]] Result<void> accept_file(const std::filesystem::path& file);
  [[nodiscard]] Result<void> accept(const std::vector<Setting>& settings);
  [[nodiscard]] Result<void> choose_loops(const std::vector<std::string>& names);
  [[nodiscard]] Result<void> presume_files();
  [[nodiscard]] Result<void> check() const;

  RuntimeSettings runtime_;
  std::deque<Keys> runtime_tables_;
  std::deque<ConfiguredLoop> loops_;
  std::vector<Keys*> tables_;
  std::vector<const ConfiguredLoop*> chosen_;
};

/// The keys whose given values differ between two configurations.
[[nodiscard]] std::vector<std::string> changed_keys(const Configuration& before,
                                                    const Configuration& after);

}  // namespace keelson::app
