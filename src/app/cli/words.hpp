#pragma once
#include "operator/cli/go_flags.hpp"
#include "operator/cli/words.hpp"

namespace keelson::app {

using namespace cli;

/// `text` as one word of a shell's command line.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace keelson::app
