#include "pki/der.hpp"
#include "pki/openssl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace keelson::pki {
namespace {

constexpr int deepest = 32;
constexpr unsigned class_bits = 0xC0;
constexpr unsigned number_bits = 0x1F;
constexpr unsigned high_bit = 0x80;

/// The rule that a value breaks.
using Breach = std::optional<std::string_view>;

unsigned byte_at(std::string_view bytes, std::size_t index) { return octets(bytes)[index]; }

/// Takes the length that `rest` begins with, unless it is indefinite, padded or too long.
std::optional<std::size_t> take_length(std::string_view& rest) {
  if (rest.empty()) return std::nullopt;
  std::size_t length = byte_at(rest, 0);
  rest.remove_prefix(1);
  if (length >= high_bit) {
    const std::size_t digits = std::exchange(length, 0) - high_bit;
    if (digits > 3 || digits >= rest.size() || rest.front() == '\0') return std::nullopt;
    for (std::size_t index = 0; index < digits; ++index)
      length = length << 8 | byte_at(rest, index);
    rest.remove_prefix(digits);
    if (length < high_bit) return std::nullopt;
  }
  return length <= rest.size() ? std::optional{length} : std::nullopt;
}

bool is_minimal_integer(std::string_view value) {
  if (value.size() < 2) return !value.empty();
  const unsigned first_nine_bits = byte_at(value, 0) << 1 | byte_at(value, 1) >> 7;
  return first_nine_bits != 0 && first_nine_bits != 0x1FF;
}

bool is_minimal_identifier(std::string_view value) {
  bool starts_number = true;
  for (std::size_t index = 0; index < value.size(); ++index) {
    if (starts_number && byte_at(value, index) == high_bit) return false;
    starts_number = byte_at(value, index) < high_bit;
  }
  return starts_number && !value.empty();
}

bool is_zero_padded(std::string_view bits) {
  if (bits.size() < 2) return bits.size() == 1 && bits.front() == '\0';
  const unsigned unused = byte_at(bits, 0);
  return unused < 8 && (byte_at(bits, bits.size() - 1) & ((1U << unused) - 1)) == 0;
}

bool is_unicode(std::string_view text, int form) {
  return ASN1_mbstring_copy(nullptr, octets(text), static_cast<int>(text.size()), form,
                            B_ASN1_UTF8STRING) > 0;
}

Breach primitive_breach(unsigned type, std::string_view value) {
  const auto unless = [](bool kept, std::string_view rule) { return kept ? Breach{} : rule; };
  switch (type) {
    case V_ASN1_BOOLEAN:
      return unless(value.size() == 1 && (value[0] == '\0' || value[0] == '\xFF'),
                    "a boolean is neither 0 nor 255");
    case V_ASN1_INTEGER:
    case V_ASN1_ENUMERATED: return unless(is_minimal_integer(value), "an integer is not minimal");
    case V_ASN1_BIT_STRING: return unless(is_zero_padded(value), "a bit string is wrongly padded");
    case V_ASN1_NULL: return unless(value.empty(), "a null has content");
    case V_ASN1_OBJECT: return unless(is_minimal_identifier(value), "an identifier is not minimal");
    case V_ASN1_OCTET_STRING: return std::nullopt;
    case V_ASN1_UTF8STRING: return unless(is_unicode(value, MBSTRING_UTF8), "text is not UTF-8");
    case V_ASN1_BMPSTRING: return unless(is_unicode(value, MBSTRING_BMP), "text is not UCS-2");
    // Beyond ASCII, a T61String is Latin-1 to some parsers and UTF-8 to others.
    case V_ASN1_T61STRING:
    case V_ASN1_IA5STRING:
    case V_ASN1_NUMERICSTRING:
    case V_ASN1_PRINTABLESTRING:
    case V_ASN1_UTCTIME:
    case V_ASN1_GENERALIZEDTIME: return unless(is_plain_ascii(value), "text is not plain ASCII");
    default: return "a value is of a type that Go does not decode";
  }
}

/// Takes the value that `rest` begins with. After a breach, `rest` begins with the value at fault.
Breach take_value(std::string_view& rest, int depth);

Breach take_members(std::string_view& members, bool is_set, int depth) {
  if (depth > deepest) return "values are nested too deeply";
  if (is_set && members.empty()) return "a set is empty";
  for (std::string_view previous; !members.empty();) {
    const std::string_view from = members;
    if (const Breach breach = take_value(members, depth)) return breach;
    const std::string_view member = from.substr(0, from.size() - members.size());
    if (is_set && member < std::exchange(previous, member)) {
      members = from;
      return "a set is out of order";
    }
  }
  return std::nullopt;
}

Breach take_value(std::string_view& rest, int depth) {
  const unsigned tag = byte_at(rest, 0);
  const unsigned type = tag & number_bits;
  if (type == number_bits) return "a tag is in the long form";
  std::string_view after = rest.substr(1);
  const auto length = take_length(after);
  if (!length) return "a length is indefinite, padded or too long";

  std::string_view content = after.substr(0, *length);
  const bool universal = (tag & class_bits) == V_ASN1_UNIVERSAL;
  if ((tag & V_ASN1_CONSTRUCTED) != 0) {
    if (universal && type != V_ASN1_SEQUENCE && type != V_ASN1_SET) return "a value is in pieces";
    if (const Breach breach = take_members(content, universal && type == V_ASN1_SET, depth + 1)) {
      rest = content;
      return breach;
    }
  } else if (universal) {
    if (const Breach breach = primitive_breach(type, content)) return breach;
  }
  rest = after.substr(*length);
  return std::nullopt;
}

}  // namespace

Result<void> check_der(std::string_view bytes) {
  std::string_view rest = bytes;
  Breach breach = rest.empty() ? "there is no value" : take_value(rest, 0);
  if (!breach && !rest.empty()) breach = "bytes follow the value";
  if (!breach) return {};
  return failure(Errc::malformed,
                 fmt::format("not strict DER at byte {}: {}", rest.data() - bytes.data(), *breach));
}

bool is_plain_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes,
                             [](unsigned char byte) { return byte != 0 && byte < high_bit; });
}

}  // namespace keelson::pki
