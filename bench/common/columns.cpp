#include "bench/common/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::bench {

std::string as_columns(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    std::ranges::transform(row, widths, widths.begin(), [](const auto& cell, std::size_t width) {
      return std::max(cell.size(), width);
    });
  }
  std::string table;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      table += fmt::format("| {:<{}} ", row.at(column), widths[column]);
    }
    table += "|\n";
    if (&row != &rows.front()) continue;
    for (const std::size_t width : widths) table += '|' + std::string(width + 2, '-');
    table += "|\n";
  }
  return table;
}

}  // namespace keelson::bench
