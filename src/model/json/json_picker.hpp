#pragma once
#include <keelson/result.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace keelson::detail {

/// Validates a JSON document and finds the text of chosen values, in one pass that builds no tree.
///
/// simdjson 3.0 cannot do this job. One bad byte or a cut-off end fails its whole document, so a
/// bad object would lose its key. And on Pods it takes a quarter more instructions even without
/// validating what it skips, and nearly twice as many with that.
class JsonPicker {
 public:
  explicit JsonPicker(const std::vector<std::string>& pointers);
  JsonPicker(JsonPicker&&) noexcept;
  JsonPicker& operator=(JsonPicker&&) noexcept;
  ~JsonPicker();

  /// Errors: `malformed`. Even then it has picked what it could: it steps over a value that is
  /// invalid or too deep if its brackets balance, and keeps what came before one that is cut short.
  Result<void> pick(std::string_view text);
  /// The same, but stops reading once the pointer with index `last` has been picked.
  void pick_until(std::string_view text, std::size_t last);

  /// The JSON text at the pointer with this index, inside the last document. Empty if absent or
  /// null.
  [[nodiscard]] std::string_view operator[](std::size_t index) const { return picked_[index]; }

 private:
  struct Walk;
  std::vector<std::string_view> picked_;
  std::unique_ptr<Walk> walk_;
};

/// The text of a JSON string, unescaped into `scratch` only if it needs to be. Any other value is
/// returned as it is.
[[nodiscard]] std::string_view unquote(std::string_view json, std::string& scratch);

/// The values of a valid JSON list, or the names and values of an object in turn, as JSON text.
void split_container(std::string_view json, std::vector<std::string_view>& parts);

}  // namespace keelson::detail
