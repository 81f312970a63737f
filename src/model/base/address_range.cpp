#include "model/base/address_range.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <span>

namespace keelson::detail {
namespace {

constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

/// RFC 5952. `inet_ntop` will not do, since it writes ::1:a as ::0.1.0.10.
std::string ipv6_text(const std::array<std::uint8_t, 16>& bytes) {
  std::array<unsigned, 8> groups{};
  std::size_t gap_end = 0;
  std::size_t gap = 0;
  std::size_t zeros = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    groups.at(index) = (bytes.at(2 * index) * 256U) + bytes.at((2 * index) + 1);
    zeros = groups.at(index) == 0 ? zeros + 1 : 0;
    if (zeros > gap) {
      gap = zeros;
      gap_end = index + 1;
    }
  }
  if (gap < 2) return fmt::format("{:x}", fmt::join(groups, ":"));
  const std::span<const unsigned> all{groups};
  return fmt::format("{:x}::{:x}", fmt::join(all.first(gap_end - gap), ":"),
                     fmt::join(all.subspan(gap_end), ":"));
}

}  // namespace

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos || text.find('\0') != std::string_view::npos) return {};
  const std::string address{text.substr(0, slash)};

  AddressRange range;
  unsigned width = 128;
  if (inet_pton(AF_INET, address.c_str(), &range.network_[mapped_prefix.size()]) == 1) {
    std::ranges::copy(mapped_prefix, range.network_.begin());
    width = 32;
  } else if (inet_pton(AF_INET6, address.c_str(), range.network_.data()) != 1) {
    return {};
  }

  unsigned prefix = 0;
  const std::string_view digits = text.substr(slash + 1);
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), prefix);
  if (read.ec != std::errc{} || read.ptr != digits.data() + digits.size() || prefix > width) {
    return {};
  }
  range.host_bits_ = width - prefix;
  for (unsigned bit = 0; bit < range.host_bits_; ++bit) {
    range.network_.at(15 - (bit / 8)) &= static_cast<std::uint8_t>(~(1U << (bit % 8)));
  }
  return range;
}

bool AddressRange::is_ipv6() const {
  return !std::ranges::equal(std::span{network_}.first(mapped_prefix.size()), mapped_prefix);
}

std::optional<std::string> AddressRange::address_at(std::uint8_t offset) const {
  if (host_bits_ < 8 && (offset >> host_bits_) != 0) return std::nullopt;
  auto bytes = network_;
  bytes.back() |= offset;
  if (is_ipv6()) return ipv6_text(bytes);
  return fmt::format("{}.{}.{}.{}", bytes[12], bytes[13], bytes[14], bytes[15]);
}

}  // namespace keelson::detail
