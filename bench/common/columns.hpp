#pragma once
#include <string>
#include <vector>

namespace keelson::bench {

/// Rows of ASCII cells, the headings first, as a table that lines up and is also Markdown.
[[nodiscard]] std::string as_columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace keelson::bench
