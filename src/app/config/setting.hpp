#pragma once
#include <keelson/json.hpp>
#include <keelson/object.hpp>
#include <keelson/time.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace keelson::app {

/// How a key is written in a file. Durations, choices and patterns are text.
enum class ValueType : std::uint8_t { text, path, boolean, integer, number, list, map };

/// One key's value as it was given, before anything knows whether there is such a key.
struct Setting {
  std::string table;  ///< "runtime", "loops.certificate-signer"
  std::string name;
  Json value;
  bool untyped = false;          ///< `value` is a string, to be read as whatever type the key has.
  std::string origin;            ///< For errors: "config.toml:12", "--set".
  std::filesystem::path folder;  ///< Where a relative path starts. Empty: the working folder.

  /// A value of the key's own type, under a key such as "loops.certificate-signer.signers".
  /// Durations and paths are strings.
  [[nodiscard]] static Setting of(std::string_view key, Json value, std::string origin);
  /// Text that is read as the key's type.
  [[nodiscard]] static Setting from_text(std::string_view key, std::string_view text,
                                         std::string origin);
  /// The argument of --set: "KEY=VALUE".
  [[nodiscard]] static Result<Setting> from_assignment(std::string_view assignment);

  [[nodiscard]] std::string key() const { return table.empty() ? name : table + '.' + name; }

  /// Each fails with `bad_input`, saying what was expected and what was found.
  [[nodiscard]] Result<bool> boolean() const;
  [[nodiscard]] Result<std::int64_t> integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] Result<double> number(double least) const;
  [[nodiscard]] Result<std::string> text() const;
  [[nodiscard]] Result<Duration> duration(Duration least) const;
  [[nodiscard]] Result<std::filesystem::path> path() const;
  [[nodiscard]] Result<std::vector<std::string>> list() const;
  [[nodiscard]] Result<StringMap> map() const;
  /// The value as a file in the working folder would give it.
  [[nodiscard]] Result<Json> as(ValueType type) const;
};

}  // namespace keelson::app
