#include "app/columns.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace keelson::app {

std::string align_columns(std::vector<Row> rows) {
  std::vector<std::size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}", row[i], widths[i] + 2);
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::vector<std::string> fit_screen(const std::string& text, ScreenSize size) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  // The last line of the screen is the cursor's.
  const std::size_t room = std::max<std::size_t>(size.lines, 2) - 1;
  if (lines.size() > room) {
    lines[room - 1] = fmt::format("... and {} more lines", lines.size() - room + 1);
    lines.resize(room);
  }
  // No character is wider than its bytes are many.
  for (std::string& line : lines) line.resize(truncate_utf8(line, size.columns).size());
  return lines;
}

}  // namespace keelson::app
