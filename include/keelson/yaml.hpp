#pragma once
#include <keelson/json.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace keelson {

/// One document of a YAML or JSON stream.
struct YamlDocument {
  Json value;
  std::size_t number = 1;  ///< Its place in the stream, from 1. Empty documents count.
  std::size_t line = 1;    ///< Where its content starts, from 1.
};

/// Reads YAML documents, or JSON objects one after another, as kubectl does: `yes` and `off` are
/// booleans, `0644` is octal, `3.0` is the integer 3, a date stays a string, the last of two equal
/// keys wins, and aliases and merge keys are expanded. Empty and null documents are left out.
/// `text` is UTF-8: see `read_text_file` and `decode_text`.
///
/// Errors: `bad_input`, naming `source` and the line, also for input beyond the bounds in
/// limits.hpp. They never quote a value, which may be a secret.
[[nodiscard]] Result<std::vector<YamlDocument>> parse_yaml_documents(std::string_view text,
                                                                     std::string_view source = {});

/// The same for text that holds one document. Null if it holds none; a second is an error.
[[nodiscard]] Result<Json> parse_yaml(std::string_view text, std::string_view source = {});

/// Block-style YAML, members in their own order, that reads back as the same value. It ends with
/// a newline, so documents can be joined with "---\n".
[[nodiscard]] std::string to_yaml(const Json& value);

}  // namespace keelson
