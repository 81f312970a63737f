#pragma once
#include <string>
#include "app/gcp/flags.hpp"
#include "app/run/run_loops.hpp"

namespace keelson::app::gcp {

/// What a command line of gcp-controller-manager comes to.
struct Translation {
  RunRequest run;
  std::string listen;  ///< For /metrics and /healthz.
};

/// Reads no file and reaches no server. Errors: `bad_input`, naming the flag.
[[nodiscard]] Result<Translation> translate(const CommandLine& flags);

}  // namespace keelson::app::gcp
