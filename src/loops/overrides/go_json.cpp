#include "loops/overrides/go_json.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>

namespace keelson::loops::overrides {
namespace {

void append_string(std::string& out, std::string_view text) {
  constexpr std::string_view short_escaped = "\"\\\n\r\t\b\f";
  constexpr std::string_view short_escapes = "\"\\nrtbf";
  out += '"';
  for (std::size_t next = 0; next < text.size(); ++next) {
    const char letter = text[next];
    const auto byte = static_cast<unsigned char>(letter);
    const std::string_view three = text.substr(next, 3);
    if (const std::size_t found = short_escaped.find(letter); found != std::string_view::npos) {
      out += '\\';
      out += short_escapes[found];
    } else if (byte < 0x20 || letter == '<' || letter == '>' || letter == '&') {
      out += fmt::format("\\u{:04x}", byte);
    } else if (three == "\xE2\x80\xA8" || three == "\xE2\x80\xA9") {
      out += three.back() == '\xA8' ? "\\u2028" : "\\u2029";
      next += 2;
    } else {
      out += letter;
    }
  }
  out += '"';
}

/// The fewest digits that read back the same, with an exponent only below 1e-6 and from 1e21.
void append_double(std::string& out, double number) {
  if (number < 0) out += '-';
  std::array<char, 32> buffer{};
  const auto written = std::to_chars(buffer.data(), buffer.data() + buffer.size(), std::abs(number),
                                     std::chars_format::scientific);
  std::string digits{buffer.data(), written.ptr};
  const std::size_t mark = digits.find('e');
  const int exponent = std::stoi(digits.substr(mark + 1));
  digits.resize(mark);
  if (exponent < -6 || exponent >= 21) {
    out += fmt::format("{}e{:+}", digits, exponent);
    return;
  }
  std::erase(digits, '.');
  if (exponent < 0) digits.insert(0, static_cast<std::size_t>(-exponent), '0');
  const std::size_t whole = exponent < 0 ? 1 : static_cast<std::size_t>(exponent) + 1;
  if (digits.size() > whole) {
    digits.insert(whole, ".");
  } else {
    digits.resize(whole, '0');
  }
  out += digits;
}

}  // namespace

void append_go_json(std::string& out, const Json& value) {
  if (const JsonObject* object = value.if_object()) {
    std::map<std::string_view, const Json*> sorted;  // By unsigned bytes.
    for (const auto& member : *object) sorted.emplace(member.key(), &member.value());
    out += '{';
    for (const auto& [name, member] : sorted) {
      if (out.back() != '{') out += ',';
      append_string(out, name);
      out += ':';
      append_go_json(out, *member);
    }
    out += '}';
  } else if (const JsonArray* array = value.if_array()) {
    out += '[';
    for (const Json& element : *array) {
      if (out.back() != '[') out += ',';
      append_go_json(out, element);
    }
    out += ']';
  } else if (value.is_string()) {
    append_string(out, value.get_string());
  } else if (value.is_number() && !value.is_int64()) {
    append_double(out, value.to_number<double>());
  } else {
    out += to_text(value);
  }
}

}  // namespace keelson::loops::overrides
