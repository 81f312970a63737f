#include "pki/address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>
#include <charconv>

namespace keelson::pki {
namespace {

constexpr std::size_t v4_size = 4;
constexpr std::size_t v6_size = 16;

bool is_dns_label(std::string_view label) {
  return !label.empty() && label.front() != '-' && label.back() != '-' &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const bool v6 = text.find(':') != std::string_view::npos;
  std::string bytes(v6 ? v6_size : v4_size, '\0');
  if (inet_pton(v6 ? AF_INET6 : AF_INET, std::string{text}.c_str(), bytes.data()) != 1) {
    return std::nullopt;
  }
  return from_bytes(bytes);
}

std::optional<IpAddress> IpAddress::from_bytes(std::string_view bytes) {
  constexpr std::string_view v4_in_v6{"\0\0\0\0\0\0\0\0\0\0\xff\xff", v6_size - v4_size};
  if (bytes.size() != v4_size && bytes.size() != v6_size) return std::nullopt;
  return IpAddress{bytes.starts_with(v4_in_v6) ? bytes.substr(v4_in_v6.size()) : bytes};
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes_.size() == v4_size ? AF_INET : AF_INET6, bytes_.data(), text.data(), text.size());
  return text.data();
}

bool IpAddress::is_loopback() const {
  return bytes_.size() == v4_size ? bytes_.front() == '\x7f' : *this == parse("::1");
}

Result<IpRange> IpRange::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  auto base = IpAddress::parse(text.substr(0, slash));
  if (base && slash != std::string_view::npos) {
    std::size_t bits = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, problem] = std::from_chars(text.data() + slash + 1, end, bits);
    // The prefix of "::ffff:10.0.0.0/104" counts the bits that map it.
    const std::size_t spelled = (text.find(':') == std::string_view::npos ? v4_size : v6_size) * 8;
    const std::size_t mapping = spelled - (base->bytes().size() * 8);
    if (problem == std::errc{} && stop == end && bits >= mapping && bits <= spelled) {
      return IpRange{std::move(*base), bits - mapping};
    }
  }
  return Error{Errc::bad_input,
               fmt::format(R"("{}" is not an address range such as "10.0.0.0/8")", text)};
}

bool IpRange::contains(const IpAddress& address) const {
  const std::string& ours = base_.bytes();
  const std::string& theirs = address.bytes();
  const std::size_t whole = bits_ / 8;
  if (ours.size() != theirs.size() || ours.compare(0, whole, theirs, 0, whole) != 0) return false;
  if (bits_ % 8 == 0) return true;
  const unsigned difference =
      unsigned{static_cast<unsigned char>(ours[whole])} ^ static_cast<unsigned char>(theirs[whole]);
  return difference >> (8 - (bits_ % 8)) == 0;
}

bool is_dns_name(std::string_view name) {
  constexpr std::size_t longest_name = 253;
  if (name.size() > longest_name) return false;
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.')) {
    if (!is_dns_label(name.substr(0, dot))) return false;
    name.remove_prefix(dot + 1);
  }
  return is_dns_label(name);
}

}  // namespace keelson::pki
