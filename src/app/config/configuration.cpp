#include "app/config/configuration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "app/config/runtime_keys.hpp"
#include "app/config/toml.hpp"

namespace keelson::app {
namespace {

std::vector<std::string> known_loop_names() {
  std::vector<std::string> names;
  for (const auto& known : Registry<Loop>::all()) names.emplace_back(known.first);
  return names;
}

const Keys& nearest_table(std::string_view name, const std::vector<Keys*>& tables) {
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const Keys* table : tables) names.push_back(table->table());
  return **std::ranges::find(tables, nearest(name, names), &Keys::table);
}

/// A slip of the pen in the right table comes first, and then the right key in the wrong table.
std::string nearest_key(const Setting& setting, const std::vector<Keys*>& tables) {
  const Keys& home = nearest_table(setting.table, tables);
  const std::string in_home = nearest(setting.name, home.names());
  if (edit_distance(setting.name, in_home) > 2) {
    for (const Keys* table : tables) {
      if (nearest(setting.name, table->names()) == setting.name) {
        return table->table() + '.' + setting.name;
      }
    }
  }
  return home.table() + '.' + in_home;
}

}  // namespace

ConfiguredLoop::ConfiguredLoop(const Registry<Loop>::Entry& entry)
    : about_(entry.about),
      loop_(entry.make()),
      options_(loop_->defaults()),
      resync_(options_.resync.value_or(Duration{})),
      rate_(options_.rate.value_or(Rate{.per_second = 0, .burst = 100})),
      retry_rate_(options_.retry_rate.value_or(Rate{.per_second = 0, .burst = 10})),
      keys_("loops." + std::string{about_.name}) {
  constexpr std::chrono::milliseconds shortest{1};
  keys_.integer("concurrency", options_.concurrency, 1, 10'000);
  keys_.duration("deadline", options_.deadline, shortest);
  keys_.duration("backoff_min", options_.backoff.first, shortest);
  keys_.duration("backoff_max", options_.backoff.longest, shortest);
  keys_.number("retry_qps", retry_rate_.per_second);
  keys_.duration("resync", resync_);
  keys_.number("qps", rate_.per_second);
  keys_.integer("burst", rate_.burst, 1);
  loop_->declare(keys_);
}

ControllerOptions ConfiguredLoop::options() const {
  ControllerOptions options = options_;
  options.resync = resync_ > Duration{} ? std::optional{resync_} : std::nullopt;
  options.rate = rate_.per_second > 0 ? std::optional{rate_} : std::nullopt;
  options.retry_rate = retry_rate_.per_second > 0 ? std::optional{retry_rate_} : std::nullopt;
  return options;
}

Result<void> ConfiguredLoop::presume_files() {
  for (const auto& [key, file] : loop_->presumed_files()) {
    std::ignore = keys_.accept(Setting::from_text(key, file, "presumed"));
  }
  return keys_.read_given();
}

Result<void> ConfiguredLoop::check() const {
  if (options_.backoff.first > options_.backoff.longest) {
    return keys_.invalid(keys_.given("backoff_min") ? "backoff_min" : "backoff_max",
                         fmt::format("backoff_min ({}) is longer than backoff_max ({})",
                                     format_duration(options_.backoff.first),
                                     format_duration(options_.backoff.longest)));
  }
  if (auto complete = keys_.check_required(); !complete) return complete;
  return loop_->check(keys_);
}

Configuration::Configuration() : runtime_tables_(runtime_keys(runtime_)) {
  for (Keys& table : runtime_tables_) tables_.push_back(&table);
  for (const auto& known : Registry<Loop>::all()) {
    tables_.push_back(&loops_.emplace_back(known.second).keys());
  }
}

Result<std::unique_ptr<Configuration>> Configuration::load(const ConfigRequest& request) {
  auto loaded = std::make_unique<Configuration>();
  if (!request.file.empty()) {
    if (auto accepted = loaded->accept_file(request.file); !accepted) return accepted.error();
  }
  if (auto accepted = loaded->accept(request.overrides); !accepted) return accepted.error();
  for (const Keys* table : loaded->tables_) {
    if (auto read = table->read_given(); !read) return read.error();
  }
  if (auto chosen = loaded->choose_loops(request.controllers); !chosen) return chosen.error();
  if (request.purpose == Purpose::describe) return loaded;
  if (request.purpose == Purpose::deploy) {
    if (auto presumed = loaded->presume_files(); !presumed) return presumed.error();
  }
  if (auto valid = loaded->check(); !valid) return valid.error();
  return loaded;
}

std::vector<const Keys*> Configuration::tables_in_use() const {
  std::vector<const Keys*> used;
  used.reserve(runtime_tables_.size() + chosen_.size());
  for (const Keys& table : runtime_tables_) used.push_back(&table);
  for (const ConfiguredLoop* loop : chosen_) used.push_back(&loop->keys());
  return used;
}

bool Configuration::runs(std::string_view loop) const {
  return std::ranges::find(chosen_, loop, &ConfiguredLoop::name) != chosen_.end();
}

Keys* Configuration::find_table(std::string_view name) const {
  const auto found = std::ranges::find(tables_, name, &Keys::table);
  return found == tables_.end() ? nullptr : *found;
}

Result<void> Configuration::accept_file(const std::filesystem::path& file) {
  const auto document = read_config_file(file);
  if (!document) return document.error();
  for (const auto& [name, origin] : document->tables) {
    Keys* table = find_table(name);
    if (table == nullptr) {
      return bad_input(fmt::format("unknown table [{}]; the nearest is [{}]", name,
                                   nearest_table(name, tables_).table()))
          .during(origin);
    }
    table->mention(origin);
  }
  return accept(document->settings);
}

Result<void> Configuration::accept(const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    Keys* table = find_table(setting.table);
    if (table != nullptr && table->accept(setting)) continue;
    if (find_table(setting.key()) != nullptr) {
      return bad_input(fmt::format("[{}] is a table, not a key", setting.key()))
          .during(setting.origin);
    }
    return bad_input(fmt::format("unknown key {}; the nearest is {}", setting.key(),
                                 nearest_key(setting, tables_)))
        .during(setting.origin);
  }
  return {};
}

Result<void> Configuration::choose_loops(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (Registry<Loop>::all().contains(name)) continue;
    return bad_input(fmt::format(R"(unknown loop "{}"; the nearest is {})", name,
                                 nearest(name, known_loop_names())))
        .during("--controllers");
  }
  for (const ConfiguredLoop& loop : loops_) {
    const bool named = std::ranges::find(names, loop.name()) != names.end();
    if (names.empty() ? loop.keys().mentioned() : named) chosen_.push_back(&loop);
  }
  if (!chosen_.empty()) return {};
  return bad_input(
      "no loop to run: name some with --controllers, or give --config a file with their "
      "[loops.NAME] tables. There are: " +
      join(known_loop_names(), ", "));
}

Result<void> Configuration::presume_files() {
  for (ConfiguredLoop& loop : loops_) {
    if (!runs(loop.name())) continue;
    if (auto presumed = loop.presume_files(); !presumed) return presumed;
  }
  return {};
}

Result<void> Configuration::check() const {
  for (const ConfiguredLoop* loop : chosen_) {
    if (auto valid = loop->check(); !valid) return valid;
    if (!loop->needs().empty() && !runs(loop->needs())) {
      return loop->keys().invalid("", fmt::format("it needs {}, so run that too", loop->needs()));
    }
  }
  if (auto valid = check_secure_metrics(runtime_, table("http")); !valid) return valid;
  if (!runtime_.elect) return {};
  return check_election_timing(runtime_.election, *find_table("election"));
}

std::vector<std::string> changed_keys(const Configuration& before, const Configuration& after) {
  const auto values = [](const Configuration& configuration) {
    std::map<std::string, Json> given;
    for (const Keys* table : configuration.tables()) {
      for (const KeyRule& rule : table->rules()) {
        given[table->table() + '.' + rule.name] = rule.given ? rule.given->value : Json();
      }
    }
    return given;
  };
  const auto old_values = values(before);
  std::vector<std::string> changed;
  for (const auto& [key, value] : values(after)) {
    if (old_values.at(key) != value) changed.push_back(key);
  }
  return changed;
}

}  // namespace keelson::app
