#pragma once
#include <keelson/text.hpp>

#include <re2/re2.h>

#include <sstream>
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test::documented_keys {

/// config.toml with its commented-out tables and keys turned on, and a real loop for "NAME".
inline std::string all_turned_on() {
  std::istringstream lines{must(read_text_file(source_root() / "config.toml"))};
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    RE2::Replace(&line, R"(^# (\[[\w.-]+\]|\w+ = |  "|\]))", R"(\1)");
    RE2::Replace(&line, R"(^\[loops\.NAME\])", "[loops.sample-widgets]");
    text += line + '\n';
  }
  return text;
}

}  // namespace keelson::test::documented_keys
