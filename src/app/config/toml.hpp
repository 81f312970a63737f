#pragma once
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "app/config/setting.hpp"

namespace keelson::app {

/// A table that was written down, even if it is empty.
struct TableMention {
  std::string table;
  std::string origin;
};

/// What a configuration file says, in the order that it says it.
struct ConfigDocument {
  std::vector<TableMention> tables;
  std::vector<Setting> settings;
};

/// Errors: `bad_input`, with the file and line.
[[nodiscard]] Result<ConfigDocument> read_config_file(const std::filesystem::path& file);
/// The same, given what the file holds.
[[nodiscard]] Result<ConfigDocument> parse_config(std::string_view text,
                                                  const std::filesystem::path& file);

/// The strings of a TOML array, if `text` is an array of nothing else.
[[nodiscard]] std::optional<std::vector<std::string>> parse_toml_strings(std::string_view text);

/// Keys and their values, by a table's name such as "loops.node-syncer".
using ConfigTables = std::map<std::string, JsonObject>;

/// What `read_config_file` reads back as these tables.
[[nodiscard]] std::string to_toml(const ConfigTables& tables);

}  // namespace keelson::app
