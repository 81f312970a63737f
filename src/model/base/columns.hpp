#pragma once
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

/// \file
/// Text for a terminal. Widths are counted in bytes, since no character is wider than its UTF-8.

namespace keelson::detail {

struct Screen {
  std::size_t columns = 80;
  std::size_t lines = 24;
  bool colour = false;
};

using Row = std::vector<std::string>;

struct TableStyle {
  std::size_t width = std::numeric_limits<std::size_t>::max();
  /// The column that always shows: those before it give way, and those after it are cut.
  std::size_t key_column = 0;
  /// How much of the width the columns before it leave for those after it.
  std::size_t reserved = 0;
  /// An escape sequence for that column in each row. It may be empty, or missing.
  std::vector<std::string_view> colours;
};

/// A line for each row, with its cells made safe for a terminal and lined up as kubectl does.
/// Without a `width` nothing is cut, and a very long cell shifts only the rest of its own row.
[[nodiscard]] std::string align_columns(std::vector<Row> rows, const TableStyle& style = {});

/// `text`, or as much of it as fits before "...".
[[nodiscard]] std::string cut_to(std::string_view text, std::size_t width);

/// As much of `text` as shows without wrapping or scrolling, with a count of the lines left out.
[[nodiscard]] std::vector<std::string> fit_screen(const std::string& text, const Screen& screen);

}  // namespace keelson::detail
