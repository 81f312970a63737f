#include "model/base/columns.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <sstream>

namespace keelson::detail {
namespace {

constexpr std::size_t column_gap = 2;
/// Any valid name fits. A longer cell must not cost every row its length in padding.
constexpr std::size_t widest_aligned = 256;

bool is_bounded(const TableStyle& style) { return style.width != TableStyle{}.width; }

/// Each with the gap that follows it.
std::vector<std::size_t> column_widths(const std::vector<Row>& rows, const TableStyle& style) {
  constexpr std::size_t narrowest = 4 + column_gap;
  std::vector<std::size_t> widths(style.key_column + 1);
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (row[at].size() > widest_aligned && !is_bounded(style)) continue;
      widths[at] = std::max(widths[at], std::min(row[at].size(), widest_aligned) + column_gap);
    }
  }
  const auto before = std::span{widths}.first(style.key_column);
  while (!before.empty() && std::ranges::max(before) > narrowest &&
         std::accumulate(before.begin(), before.end(), widths[style.key_column] + style.reserved) >
             style.width) {
    --*std::ranges::max_element(before);
  }
  return widths;
}

}  // namespace

std::string align_columns(std::vector<Row> rows, const TableStyle& style) {
  for (Row& row : rows) std::ranges::transform(row, row.begin(), printable);
  const std::vector<std::size_t> widths = column_widths(rows, style);
  std::string text;
  for (std::size_t number = 0; number < rows.size(); ++number) {
    const std::string_view colour = number < style.colours.size() ? style.colours[number] : "";
    std::string line;
    std::size_t room = style.width;
    for (std::size_t at = 0; at < rows[number].size(); ++at) {
      const bool gives_way = at < style.key_column && is_bounded(style);
      const std::string cell =
          cut_to(rows[number][at], gives_way ? std::min(room, widths[at] - column_gap) : room);
      const bool painted = at == style.key_column && !colour.empty();
      const std::size_t taken = std::max(widths[at], cell.size() + column_gap);
      line += painted ? fmt::format("{}{}\x1b[0m", colour, cell) : cell;
      line.append(taken - cell.size(), ' ');
      room -= std::min(room, taken);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string cut_to(std::string_view text, std::size_t width) {
  if (text.size() <= width) return std::string{text};
  return width < 3 ? "" : fmt::format("{}...", truncate_utf8(text, width - 3));
}

std::vector<std::string> fit_screen(const std::string& text, const Screen& screen) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  // The last line of the screen is the cursor's.
  const std::size_t room = std::max<std::size_t>(screen.lines, 2) - 1;
  if (lines.size() > room) {
    lines[room - 1] = fmt::format("... and {} more lines", lines.size() - room + 1);
    lines.resize(room);
  }
  for (std::string& line : lines) line = cut_to(line, screen.columns);
  return lines;
}

}  // namespace keelson::detail
