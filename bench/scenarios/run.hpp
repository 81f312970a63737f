#pragma once
#include "bench/scenarios/report.hpp"

namespace keelson::bench {

/// The options with each that is 0 at its scenario's default. Errors: `bad_input` for options that
/// do not go together.
[[nodiscard]] Result<Options> completed(Options options);

/// Runs a scenario, with progress on stderr. Throws if the work was not all done, or not well.
[[nodiscard]] Report run_scenario(const Options& options);

}  // namespace keelson::bench
