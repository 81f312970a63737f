#include "model/base/ip_address.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace keelson {
namespace {

namespace ip = boost::asio::ip;

constexpr std::string_view mapped_prefix{"\0\0\0\0\0\0\0\0\0\0\xff\xff", 12};

/// Asio would take a zone, and stop reading at a NUL.
bool has_zone_or_nul(std::string_view text) {
  return text.find_first_of(std::string_view{"%\0", 2}) != std::string_view::npos;
}

/// RFC 5952. Asio will not do, since it writes ::1:a as ::0.1.0.10.
std::string ipv6_text(const ip::address_v6::bytes_type& bytes) {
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

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (has_zone_or_nul(text)) return std::nullopt;
  boost::system::error_code failure;
  const ip::address address = ip::make_address(text, failure);
  if (failure) return std::nullopt;
  return IpAddress{address.is_v6() ? address.to_v6()
                                   : ip::make_address_v6(ip::v4_mapped, address.to_v4())};
}

std::optional<IpAddress> IpAddress::from_bytes(std::string_view bytes) {
  const std::string whole = std::string{bytes.size() == 4 ? mapped_prefix : ""}.append(bytes);
  ip::address_v6::bytes_type address{};
  if (whole.size() != address.size()) return std::nullopt;
  std::ranges::copy(whole, address.begin());
  return IpAddress{ip::address_v6{address}};
}

std::string IpAddress::bytes() const {
  const auto whole = address_.to_bytes();
  return std::string{whole.begin(), whole.end()}.substr(is_ipv6() ? 0 : mapped_prefix.size());
}

std::string IpAddress::text() const {
  return is_ipv6() ? ipv6_text(address_.to_bytes())
                   : ip::make_address_v4(ip::v4_mapped, address_).to_string();
}

bool IpAddress::is_loopback() const {
  return is_ipv6() ? address_.is_loopback()
                   : ip::make_address_v4(ip::v4_mapped, address_).is_loopback();
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  // Asio reads the prefix length with `atoi`, to which 4294967304 is 8.
  constexpr std::size_t most_digits = 9;
  if (has_zone_or_nul(text) || text.substr(text.find('/') + 1).size() > most_digits) {
    return std::nullopt;
  }
  boost::system::error_code failure;
  if (const ip::network_v4 network = ip::make_network_v4(text, failure); !failure) {
    return IpRange{ip::network_v6{
        ip::make_address_v6(ip::v4_mapped, network.address()),
        static_cast<std::uint16_t>(network.prefix_length() + (mapped_prefix.size() * 8))}};
  }
  const ip::network_v6 network = ip::make_network_v6(text, failure);
  if (failure) return std::nullopt;
  return IpRange{network};
}

bool IpRange::contains(const IpAddress& address) const {
  return address.is_ipv6() == is_ipv6() &&
         ip::network_v6{address.address_, network_.prefix_length()}.canonical() == network_;
}

std::optional<IpAddress> IpRange::address_at(std::uint8_t offset) const {
  const int host_bits = 128 - network_.prefix_length();
  if (host_bits < 8 && (offset >> host_bits) != 0) return std::nullopt;
  auto bytes = network_.address().to_bytes();
  bytes.back() |= offset;
  return IpAddress{ip::address_v6{bytes}};
}

}  // namespace keelson
