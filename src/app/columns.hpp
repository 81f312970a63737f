#pragma once
#include <string>
#include <vector>

namespace keelson::app {

using Row = std::vector<std::string>;

/// A line for each row, with its cells made safe for a terminal and lined up as kubectl does.
[[nodiscard]] std::string align_columns(std::vector<Row> rows);

struct ScreenSize {
  std::size_t columns = 80;
  std::size_t lines = 24;
};

/// As much of `text` as shows without wrapping or scrolling, with a count of the lines left out.
[[nodiscard]] std::vector<std::string> fit_screen(const std::string& text, ScreenSize size);

}  // namespace keelson::app
