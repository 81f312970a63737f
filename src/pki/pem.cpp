#include "pki/pem.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace keelson::pki {
namespace {

constexpr std::string_view pem_begin = "-----BEGIN ";
constexpr std::string_view pem_dashes = "-----";

std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

/// Takes the rest of the block that `opening` begins.
std::optional<PemBlock> take_block(std::string_view opening, std::string_view& text) {
  if (!opening.starts_with(pem_begin) || !opening.ends_with(pem_dashes)) return std::nullopt;
  opening.remove_prefix(pem_begin.size());
  opening.remove_suffix(pem_dashes.size());
  const std::string closing = fmt::format("-----END {}-----", opening);
  std::string body;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line != closing) {
      body += line.substr(std::min(line.size(), line.find_first_not_of(" \t")));
      continue;
    }
    auto bytes = decode_base64(body);
    if (!bytes || encode_base64(*bytes) != body) return std::nullopt;
    return PemBlock{.type = std::string{opening}, .bytes = std::move(*bytes)};
  }
  return std::nullopt;
}

}  // namespace

const std::string* PemText::last(std::string_view type) const {
  const auto found = std::ranges::find(blocks.rbegin(), blocks.rend(), type, &PemBlock::type);
  return found == blocks.rend() ? nullptr : &found->bytes;
}

PemText read_pem(std::string_view text) {
  PemText pem;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!trim(line).empty()) pem.ends_cleanly = false;
    if (line.find(pem_begin) == std::string_view::npos) continue;
    auto block = take_block(line, text);
    if (!block) break;
    pem.blocks.push_back(std::move(*block));
    pem.ends_cleanly = true;
  }
  return pem;
}

std::string write_pem(std::string_view type, std::string_view bytes) {
  constexpr std::size_t line_width = 64;
  const std::string body = encode_base64(bytes);
  std::string text = fmt::format("-----BEGIN {}-----\n", type);
  for (std::size_t at = 0; at < body.size(); at += line_width) {
    text.append(body, at, line_width).push_back('\n');
  }
  return text + fmt::format("-----END {}-----\n", type);
}

}  // namespace keelson::pki
