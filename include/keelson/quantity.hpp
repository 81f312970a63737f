#pragma once
#include <keelson/codec.hpp>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace keelson {

/// An amount as Kubernetes spells it: "100m", "1.5Gi", "2e3". It compares by value, so "1Gi" equals
/// "1024Mi", and is written back as it was spelled. As on the server, anything finer than a
/// billionth is rounded away from zero.
class Quantity {
 public:
  /// Zero, but unset: as a plain member it is left out, whereas `Quantity{0}` is written.
  Quantity() = default;
  explicit Quantity(std::int64_t units);
  /// Errors: `malformed`.
  [[nodiscard]] static Result<Quantity> parse(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_zero() const { return digits_.empty(); }
  /// In bytes or cores, rounded away from zero. Empty if that does not fit.
  [[nodiscard]] std::optional<std::int64_t> units() const { return scaled(0); }
  /// Likewise in thousandths: 250 for "0.25".
  [[nodiscard]] std::optional<std::int64_t> millis() const { return scaled(3); }

  std::weak_ordering operator<=>(const Quantity& other) const;
  bool operator==(const Quantity& other) const { return std::is_eq(*this <=> other); }

 private:
  friend struct Codec<Quantity>;
  [[nodiscard]] std::optional<std::int64_t> scaled(int places) const;

  std::string text_ = "0";
  std::string digits_;         // No zero at either end.
  std::int64_t exponent_ = 0;  // The value is `digits_` times ten to this.
  bool negative_ = false;
  bool bare_number_ = false;  // Read from a JSON number, not a string.
  bool set_ = false;
};

template <>
struct Codec<Quantity> {
  static Json encode(const Quantity& quantity);
  static Result<void> decode(const Json& json, Quantity& out);
  static bool is_set(const Quantity& quantity) { return quantity.set_; }
};

template <>
inline bool detail::is_unset(const Quantity& value, const Json& /*json*/) {
  return !Codec<Quantity>::is_set(value);
}

}  // namespace keelson
