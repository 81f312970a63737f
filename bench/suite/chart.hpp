#pragma once
#include <string>

#include "bench/suite/results.hpp"

namespace keelson::bench {

/// An SVG of keelson beside its peer: a pair of bars for each of the main comparisons that was
/// measured. It brings its own background, light or dark as the reader prefers.
[[nodiscard]] std::string as_chart(const Results& results);

}  // namespace keelson::bench
