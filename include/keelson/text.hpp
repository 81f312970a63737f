#pragma once
#include <keelson/limits.hpp>
#include <keelson/result.hpp>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace keelson {

/// `text` made safe for one line of a terminal or log: control characters, direction overrides and
/// bytes that are not UTF-8 become visible escapes.
[[nodiscard]] std::string printable(std::string_view text);

/// The longest prefix of at most `bytes` bytes that does not split a UTF-8 character.
[[nodiscard]] std::string_view truncate_utf8(std::string_view text, std::size_t bytes);

/// `text` without leading and trailing ASCII white space.
[[nodiscard]] std::string_view trim(std::string_view text);

/// Only A to Z change, whatever the locale.
[[nodiscard]] std::string lower_case(std::string_view text);

/// "larger than the limit of 16 MiB": the cause to give for input over `limit` bytes.
[[nodiscard]] std::string larger_than(std::size_t limit);

/// Standard, padded base64. Decoding passes over white space.
[[nodiscard]] std::string encode_base64(std::string_view bytes);
[[nodiscard]] Result<std::string> decode_base64(std::string_view text);

/// Percent-encodes all but unreserved characters, for one path segment or query value of a URL.
[[nodiscard]] std::string escape_url(std::string_view text);

/// Text as an editor saved it (UTF-8, or UTF-16 with a byte order mark) as UTF-8 without a mark.
[[nodiscard]] Result<std::string> decode_text(std::string bytes);

/// A whole file through `decode_text`. Errors are `bad_input` and name the file. This blocks.
[[nodiscard]] Result<std::string> read_text_file(const std::filesystem::path& path,
                                                 std::size_t max_bytes = limits::file_bytes);

}  // namespace keelson
