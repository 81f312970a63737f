#pragma once
#include <keelson/result.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace keelson::pki {

/// An IPv4 or IPv6 address, equal however it was spelled. "::ffff:10.0.0.1" is "10.0.0.1", as it is
/// to the TLS clients that will check a certificate.
class IpAddress {
 public:
  [[nodiscard]] static std::optional<IpAddress> parse(std::string_view text);
  /// From 4 or 16 bytes in network order.
  [[nodiscard]] static std::optional<IpAddress> from_bytes(std::string_view bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_loopback() const;
  bool operator==(const IpAddress&) const = default;

 private:
  explicit IpAddress(std::string_view bytes) : bytes_(bytes) {}
  std::string bytes_;
};

class IpRange {
 public:
  /// Reads "10.0.0.0/8" or "fd00::/8". Errors: `bad_input`.
  [[nodiscard]] static Result<IpRange> parse(std::string_view text);
  [[nodiscard]] bool contains(const IpAddress& address) const;

 private:
  IpRange(IpAddress base, std::size_t bits) : base_(std::move(base)), bits_(bits) {}
  IpAddress base_;
  std::size_t bits_;
};

/// Whether `name` is dot-separated labels of lower-case letters, digits and inner hyphens, as the
/// name of a Node must be.
[[nodiscard]] bool is_dns_name(std::string_view name);

}  // namespace keelson::pki
