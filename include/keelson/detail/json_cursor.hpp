#pragma once
#include <keelson/json.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace keelson::detail {

class JsonCursor;

/// How to read one member of a struct, given the struct's address.
struct MemberReader {
  std::string_view name;
  bool (*read)(JsonCursor&, void*);
};

/// Reads compact JSON straight into structs, with no tree between. It explains nothing: a call that
/// returns false leaves it useless, and means only that the tree must be built to find the answer.
class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const;
  /// Passes `word` if it comes next. Unlike the others, this may be refused at no cost.
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  /// The view lasts until the next call.
  [[nodiscard]] bool string(std::string_view& out);
  [[nodiscard]] bool integer(std::int64_t& out);
  /// Hands the next value to `decode` as a tree.
  [[nodiscard]] bool tree(void* out, Result<void> (*decode)(const Json&, void*));
  /// An object, of which it passes over the unknown members and the nulls.
  [[nodiscard]] bool members(std::span<const MemberReader> known, void* out);

  /// A list or an object, calling `each` to read what stands between its commas.
  template <class Each>
  [[nodiscard]] bool container(std::string_view opener, std::string_view closer, Each each) {
    if (!take(opener) || ++depth_ > most_depth) return false;
    if (!take(closer)) {
      do {
        if (!each()) return false;
      } while (take(","));
      if (!take(closer)) return false;
    }
    --depth_;
    return true;
  }

 private:
  static constexpr std::size_t most_depth = 64;
  /// The text of the next value, which is valid. Empty if there is none.
  std::string_view value();

  std::string_view rest_;
  std::size_t depth_ = 0;
  std::string unescaped_;
};

}  // namespace keelson::detail
