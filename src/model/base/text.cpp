#include <keelson/text.hpp>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <boost/locale/encoding_utf.hpp>
#include <boost/numeric/conversion/cast.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/alnum_chars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace keelson {
namespace {

namespace utf = boost::locale::utf;

constexpr std::string_view white_space = " \t\r\n\v\f";

bool is_character(utf::code_point point) {
  return point != utf::illegal && point != utf::incomplete;
}

/// C0 and C1 controls, line and paragraph separators, and what reorders the text around it.
bool steers_terminal(utf::code_point point) {
  return point < 0x20 || (point >= 0x7F && point < 0xA0) || (point >= 0x2028 && point <= 0x202E) ||
         (point >= 0x2066 && point <= 0x2069);
}

Result<std::string> from_utf16(std::string_view bytes, bool little_endian) {
  Error broken{Errc::bad_input, "the text starts as UTF-16 but is not valid UTF-16"};
  if (bytes.size() % 2 != 0) return broken;
  std::u16string units;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    const auto high = static_cast<unsigned char>(bytes[little_endian ? at + 1 : at]);
    const auto low = static_cast<unsigned char>(bytes[little_endian ? at : at + 1]);
    units.push_back(static_cast<char16_t>((high * 256) + low));
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    return broken;
  }
}

/// The first `size` bytes that one of OpenSSL's block coders makes of `input`.
std::string recoded(decltype(&EVP_EncodeBlock) coder, std::string_view input, std::size_t size) {
  std::string output(size + 2, '\0');  // Either may write a little more.
  coder(reinterpret_cast<unsigned char*>(output.data()),
        reinterpret_cast<const unsigned char*>(input.data()),
        boost::numeric_cast<int>(input.size()));
  output.resize(size);
  return output;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const char* next = text.data();
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.data() + text.size());
    const std::size_t length =
        is_character(point) ? static_cast<std::size_t>(next - text.data()) : 1;
    if (point == '\n') {
      safe += "\\n";
    } else if (point == '\t') {
      safe += "\\t";
    } else if (!is_character(point) || (point < 0x80 && steers_terminal(point))) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (steers_terminal(point)) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned>(point));
    } else {
      safe += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return safe;
}

std::string_view truncate_utf8(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && utf::utf_traits<char>::is_trail(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string larger_than(std::size_t limit) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB"};
  std::size_t unit = 0;
  for (; limit != 0 && limit % 1024 == 0 && unit + 1 < units.size(); ++unit) limit /= 1024;
  return fmt::format("larger than the limit of {} {}", limit, units.at(unit));
}

std::string encode_base64(std::string_view bytes) {
  return recoded(EVP_EncodeBlock, bytes, (bytes.size() + 2) / 3 * 4);
}

Result<std::string> decode_base64(std::string_view text) {
  // OpenSSL takes neither inner white space nor unpadded text, and does not say where a fault is.
  std::string digits;
  bool padded = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    padded = padded || letter == '=';
    if (!padded && (boost::urls::grammar::alnum_chars(letter) || letter == '+' || letter == '/')) {
      digits += letter;
    } else if (letter != '=' && white_space.find(letter) == std::string_view::npos) {
      return Error{Errc::malformed, fmt::format("not base64 at character {}", at + 1)};
    }
  }
  if (digits.size() % 4 == 1) return Error{Errc::malformed, "the base64 text is cut short"};
  const std::size_t size = digits.size() * 3 / 4;
  digits.resize((digits.size() + 3) / 4 * 4, '=');
  return recoded(EVP_DecodeBlock, digits, size);
}

std::string escape_url(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

Result<std::string> decode_text(std::string bytes) {
  const bool little_endian = bytes.starts_with("\xFF\xFE");
  if (little_endian || bytes.starts_with("\xFE\xFF")) {
    return from_utf16(std::string_view{bytes}.substr(2), little_endian);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

Result<std::string> read_text_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto failure = [&](std::string cause) {
    return Error{Errc::bad_input, std::move(cause)}.during(path.string());
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"),
                                                             &std::fclose};
  if (!file) return failure(std::generic_category().message(errno));
  std::string bytes;
  std::array<char, 16384> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) return failure(std::generic_category().message(errno));
    if (bytes.size() > max_bytes) return failure(larger_than(max_bytes));
  }
  auto text = decode_text(std::move(bytes));
  if (!text) return failure(text.error().message);
  return text;
}

}  // namespace keelson
