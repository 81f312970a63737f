#include "app/cli/words.hpp"

#include <re2/re2.h>

namespace keelson::app {

std::string shell_word(std::string_view text) {
  std::string word{text};
  if (RE2::FullMatch(word, "[-[:word:]./:=,@+]+")) return word;
  std::string quoted = "'";
  for (const char each : word) quoted += each == '\'' ? R"('\'')" : std::string{each};
  return quoted + '\'';
}

}  // namespace keelson::app
