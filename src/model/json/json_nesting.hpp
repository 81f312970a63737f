#pragma once
#include <cstddef>
#include <optional>
#include <string_view>

namespace keelson::detail {

/// Finds where a JSON object or list ends by counting brackets. It neither validates nor recurses,
/// so it gets past any value, and it can be fed in pieces.
class JsonNesting {
 public:
  /// The length up to and including the bracket that closes the value, if `text` holds it.
  std::optional<std::size_t> find_end(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (step(text[at]) && depth_ == 0) return at + 1;
    }
    return std::nullopt;
  }

  /// Takes one character, and says whether it was a closing bracket.
  bool step(char letter) {
    if (in_string_) {
      in_string_ = escaped_ || letter != '"';
      escaped_ = !escaped_ && letter == '\\';
      return false;
    }
    in_string_ = letter == '"';
    if (letter == '{' || letter == '[') ++depth_;
    if (letter != '}' && letter != ']') return false;
    --depth_;
    return true;
  }

  [[nodiscard]] std::ptrdiff_t depth() const { return depth_; }
  [[nodiscard]] bool in_string() const { return in_string_; }

 private:
  std::ptrdiff_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace keelson::detail
