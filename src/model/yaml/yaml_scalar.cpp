#include "model/yaml/yaml_scalar.hpp"
#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace keelson::yaml {
namespace {

constexpr auto true_words = std::to_array<std::string_view>(
    {"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"});
constexpr auto false_words = std::to_array<std::string_view>(
    {"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"});
constexpr auto null_words = std::to_array<std::string_view>({"", "~", "null", "Null", "NULL"});
constexpr auto nan_words = std::to_array<std::string_view>({".nan", ".NaN", ".NAN"});
constexpr auto infinity_words = std::to_array<std::string_view>({".inf", ".Inf", ".INF"});

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63U;

bool is_among(std::string_view text, const auto& words) {
  return std::ranges::find(words, text) != words.end();
}

/// A number that spans all of `text`.
template <class Number>
std::optional<Number> whole_text_as(std::string_view text, auto format) {
  Number number{};
  const auto [end, failure] =
      std::from_chars(text.data(), text.data() + text.size(), number, format);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> integer_magnitude(std::string_view digits) {
  if (digits.size() < 2 || digits.front() != '0') return whole_text_as<std::uint64_t>(digits, 10);
  switch (digits[1]) {
    case 'x':
    case 'X': return whole_text_as<std::uint64_t>(digits.substr(2), 16);
    case 'o':
    case 'O': return whole_text_as<std::uint64_t>(digits.substr(2), 8);
    case 'b':
    case 'B': return whole_text_as<std::uint64_t>(digits.substr(2), 2);
    default: return whole_text_as<std::uint64_t>(digits, 8);
  }
}

std::optional<Json> number_scalar(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (is_among(text, infinity_words)) return Json(negative ? -HUGE_VAL : HUGE_VAL);

  std::string digits{text};
  std::erase(digits, '_');
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;
  if (const auto magnitude = integer_magnitude(digits)) {
    if (negative && *magnitude <= sign_bit) return Json(static_cast<std::int64_t>(0 - *magnitude));
    if (*magnitude < sign_bit) return Json(static_cast<std::int64_t>(*magnitude));
    if (!negative) return Json(*magnitude);
  }
  const auto magnitude = whole_text_as<double>(digits, std::chars_format::general);
  if (!magnitude) return std::nullopt;
  const double number = negative ? -*magnitude : *magnitude;
  // On its way through JSON, a whole number loses its decimal point.
  if (*magnitude < static_cast<double>(sign_bit) && std::trunc(number) == number) {
    return Json(static_cast<std::int64_t>(number));
  }
  return Json(number);
}

}  // namespace

Json plain_scalar(std::string_view text) {
  if (text.find_first_of("+-.0123456789") == 0) {
    if (is_among(text, nan_words)) return std::numeric_limits<double>::quiet_NaN();
    if (auto number = number_scalar(text)) return std::move(*number);
  } else if (is_among(text, null_words)) {
    return nullptr;
  } else if (is_among(text, true_words)) {
    return true;
  } else if (is_among(text, false_words)) {
    return false;
  }
  return Json(text);
}

Result<Json> tagged_scalar(std::string_view tag, std::string_view text) {
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  const std::string_view type = tag.starts_with(standard) ? tag.substr(standard.size()) : "";
  if (type == "binary") {
    auto bytes = decode_base64(text);
    if (!bytes) return Error{Errc::bad_input, "the value tagged !!binary is not base64"};
    return Json(*bytes);
  }
  if (type != "null" && type != "bool" && type != "int" && type != "float") return Json(text);

  Json value = plain_scalar(text);
  if ((type == "null" && value.is_null()) || (type == "bool" && value.is_bool()) ||
      (type == "int" && value.is_number() && !value.is_double()) ||
      (type == "float" && value.is_number())) {
    return value;
  }
  return Error{Errc::bad_input, fmt::format("the value does not fit its tag !!{}", type)};
}

Result<std::string> member_name(const Json& key) {
  if (key.is_string()) return std::string{key.get_string()};
  if (key.is_double()) return fmt::format("{}", static_cast<float>(key.get_double()));
  if (key.is_number() || key.is_bool()) return to_text(key);
  if (key.is_null()) return Error{Errc::bad_input, "a key is empty or null; put it in quotes"};
  return Error{Errc::bad_input,
               "a key is a mapping or a list; is this a template that was not rendered?"};
}

}  // namespace keelson::yaml
