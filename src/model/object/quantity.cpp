#include <keelson/quantity.hpp>
#include <keelson/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <tuple>

namespace keelson {
namespace {

struct QuantitySuffix {
  std::string_view text;
  int tens = 0;   ///< Powers of ten.
  int kibis = 0;  ///< Powers of 1024.
};

constexpr std::array<QuantitySuffix, 16> quantity_suffixes{{{""},
                                                            {"n", -9},
                                                            {"u", -6},
                                                            {"m", -3},
                                                            {"k", 3},
                                                            {"M", 6},
                                                            {"G", 9},
                                                            {"T", 12},
                                                            {"P", 15},
                                                            {"E", 18},
                                                            {"Ki", 0, 1},
                                                            {"Mi", 0, 2},
                                                            {"Gi", 0, 3},
                                                            {"Ti", 0, 4},
                                                            {"Pi", 0, 5},
                                                            {"Ei", 0, 6}}};

/// Removes a leading sign, and says whether it was a minus.
bool take_minus(std::string_view& text) {
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  return minus;
}

std::string_view take_digit_run(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<QuantitySuffix> read_quantity_suffix(std::string_view text) {
  for (const QuantitySuffix& suffix : quantity_suffixes) {
    if (suffix.text == text) return suffix;
  }
  if (!text.starts_with('e') && !text.starts_with('E')) return std::nullopt;
  text.remove_prefix(1);
  const bool minus = take_minus(text);
  const std::string_view digits = take_digit_run(text);
  int tens = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), tens);
  if (read.ec != std::errc{} || !text.empty()) return std::nullopt;
  return QuantitySuffix{.tens = minus ? -tens : tens};
}

/// `digits` = `digits` * `factor` + `carry`, in decimal.
void multiply_digits(std::string& digits, int factor, int carry) {
  for (std::size_t place = digits.size(); place-- > 0;) {
    carry += (digits[place] - '0') * factor;
    digits[place] = static_cast<char>('0' + (carry % 10));
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

void strip_zeros(std::string& digits, std::int64_t& exponent) {
  digits.erase(0, digits.find_first_not_of('0'));
  for (; digits.ends_with('0'); ++exponent) digits.pop_back();
}

/// Rounds a value with no zero at either end up to a multiple of ten to the `finest`.
void round_digits_up(std::string& digits, std::int64_t& exponent, std::int64_t finest) {
  if (digits.empty() || exponent >= finest) return;
  const auto kept = std::max<std::int64_t>(0, std::ssize(digits) - (finest - exponent));
  digits.resize(static_cast<std::size_t>(kept));
  multiply_digits(digits, 1, 1);
  exponent = finest;
  strip_zeros(digits, exponent);
}

}  // namespace

Quantity::Quantity(std::int64_t units) : Quantity(*parse(std::to_string(units))) {}

Result<Quantity> Quantity::parse(std::string_view text) {
  if (text.size() > limits::quantity_bytes) {
    return Error{Errc::malformed, "the quantity's text is " + larger_than(limits::quantity_bytes)};
  }
  Quantity parsed;
  parsed.set_ = true;
  parsed.text_ = text;
  parsed.negative_ = take_minus(text);
  parsed.digits_ = take_digit_run(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const std::string_view fraction = take_digit_run(text);
    parsed.digits_ += fraction;
    parsed.exponent_ = -std::ssize(fraction);
  }
  const auto suffix = read_quantity_suffix(text);
  if (parsed.digits_.empty() || !suffix) {
    return Error{Errc::malformed, "expected a quantity such as 100m or 70Mi"};
  }
  parsed.exponent_ += suffix->tens;
  for (int power = 0; power < suffix->kibis; ++power) multiply_digits(parsed.digits_, 1024, 0);
  strip_zeros(parsed.digits_, parsed.exponent_);
  round_digits_up(parsed.digits_, parsed.exponent_, -9);
  return parsed;
}

std::optional<std::int64_t> Quantity::scaled(int places) const {
  if (is_zero()) return 0;
  std::string digits = digits_;
  std::int64_t exponent = exponent_ + places;
  round_digits_up(digits, exponent, 0);
  if (exponent > std::numeric_limits<std::int64_t>::digits10) return std::nullopt;
  digits.append(static_cast<std::size_t>(exponent), '0');
  if (negative_) digits.insert(0, "-");
  std::int64_t value = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (read.ec != std::errc{}) return std::nullopt;
  return value;
}

std::weak_ordering Quantity::operator<=>(const Quantity& other) const {
  const auto sign = [](const Quantity& quantity) {
    if (quantity.is_zero()) return 0;
    return quantity.negative_ ? -1 : 1;
  };
  const auto size = [](const Quantity& quantity) {
    return std::tuple{std::ssize(quantity.digits_) + quantity.exponent_,
                      std::string_view{quantity.digits_}};
  };
  if (sign(*this) != sign(other) || is_zero()) return sign(*this) <=> sign(other);
  return negative_ ? size(other) <=> size(*this) : size(*this) <=> size(other);
}

Json Codec<Quantity>::encode(const Quantity& quantity) {
  return quantity.bare_number_ ? *parse_json(quantity.text_) : Json(quantity.text_);
}

Result<void> Codec<Quantity>::decode(const Json& json, Quantity& out) {
  if (!json.is_string() && !json.is_number()) return detail::mismatch("a quantity", json);
  auto parsed =
      json.is_string() ? Quantity::parse(trim(json.get_string())) : Quantity::parse(to_text(json));
  if (!parsed) return parsed.error();
  out = std::move(*parsed);
  out.bare_number_ = json.is_number();
  return {};
}

}  // namespace keelson
