#pragma once
#include <keelson/detail/cursor.hpp>

#include <string>

namespace keelson::detail {

/// Members tend to come in the order of the struct, so each search goes on from the last one found.
class MemberFinder {
 public:
  explicit MemberFinder(std::span<const MemberReader> known) : known_(known) {}

  /// Null if the struct lacks it.
  [[nodiscard]] const MemberReader* find(std::string_view name) {
    for (std::size_t tried = 0; tried < known_.size(); ++tried, ++place_) {
      if (place_ == known_.size()) place_ = 0;
      if (known_[place_].name == name) return &known_[place_++];
    }
    return nullptr;
  }

 private:
  std::span<const MemberReader> known_;
  std::size_t place_ = 0;
};

class JsonCursor final : public Cursor {
 public:
  explicit JsonCursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const;

  bool null() override { return take("null"); }
  bool boolean(bool& out) override;
  bool string(std::string_view& out) override;
  bool integer(std::int64_t& out) override;
  bool time(WallTime& out) override;
  bool tree(void* out, TreeDecoder decode) override;
  bool members(std::span<const MemberReader> known, void* out) override;
  bool entries(void* out, EntryReader each) override;
  bool elements(void* out, ValueReader each) override;

 private:
  static constexpr std::size_t most_depth = 64;

  /// Passes `word` if it comes next.
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  /// A list or an object, calling `each` to read what stands between its commas.
  template <class Each>
  bool container(std::string_view opener, std::string_view closer, Each each);
  /// The text of the next value, which is valid. Empty if there is none.
  std::string_view value();

  std::string_view rest_;
  std::size_t depth_ = 0;
  std::string unescaped_;
};

}  // namespace keelson::detail
