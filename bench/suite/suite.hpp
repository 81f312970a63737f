#pragma once
#include <filesystem>

#include "bench/suite/plan.hpp"

namespace keelson::bench {

/// The parts that these names stand for: a part's own, `compare`, `targets`, `all` or `none`.
/// Errors: `bad_input`.
[[nodiscard]] Result<std::set<Part>> parts_named(const std::vector<std::string>& names);

/// Measures the plan's parts. Given a folder, it keeps the other parts' figures from results.json
/// there, and writes that and chart.svg anew. Parts that were finished are saved even if it throws.
[[nodiscard]] Results run_suite(const Plan& plan, const std::filesystem::path& folder);

}  // namespace keelson::bench
