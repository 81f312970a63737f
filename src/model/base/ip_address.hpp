#pragma once
#include <boost/asio/ip/network_v6.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace keelson {

/// An IPv4 or IPv6 address, equal however it was spelled. "::ffff:10.0.0.1" is "10.0.0.1", as it is
/// to Go and to the TLS clients that will check a certificate.
class IpAddress {
 public:
  /// Empty for anything else, and for an address with a "%zone".
  [[nodiscard]] static std::optional<IpAddress> parse(std::string_view text);
  /// From 4 or 16 bytes in network order.
  [[nodiscard]] static std::optional<IpAddress> from_bytes(std::string_view bytes);

  /// 4 for IPv4, and otherwise 16.
  [[nodiscard]] std::string bytes() const;
  /// The canonical form.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_ipv6() const { return !address_.is_v4_mapped(); }
  [[nodiscard]] bool is_loopback() const;
  bool operator==(const IpAddress&) const = default;

 private:
  friend class IpRange;
  explicit IpAddress(boost::asio::ip::address_v6 address) : address_(std::move(address)) {}
  boost::asio::ip::address_v6 address_;  ///< IPv4 is held in its mapped form.
};

/// A range in CIDR form, with its host bits cleared. "::ffff:10.0.0.0/104" is "10.0.0.0/8".
class IpRange {
 public:
  [[nodiscard]] static std::optional<IpRange> parse(std::string_view text);

  [[nodiscard]] bool is_ipv6() const { return !network_.address().is_v4_mapped(); }
  /// Never an address of the other family, not even in "::/0".
  [[nodiscard]] bool contains(const IpAddress& address) const;
  /// The network address plus `offset`. Empty if the range is too small.
  [[nodiscard]] std::optional<IpAddress> address_at(std::uint8_t offset) const;

 private:
  explicit IpRange(const boost::asio::ip::network_v6& network) : network_(network.canonical()) {}
  boost::asio::ip::network_v6 network_;
};

}  // namespace keelson
