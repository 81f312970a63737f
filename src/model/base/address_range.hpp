#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace keelson::detail {

/// A range in CIDR form, with its host bits cleared. An IPv4-mapped range is an IPv4 range.
class AddressRange {
 public:
  [[nodiscard]] static std::optional<AddressRange> parse(std::string_view text);

  [[nodiscard]] bool is_ipv6() const;
  /// The network address plus `offset`, in canonical form. Empty if the range is too small.
  [[nodiscard]] std::optional<std::string> address_at(std::uint8_t offset) const;

 private:
  std::array<std::uint8_t, 16> network_{};  // IPv4 is held in its mapped form.
  unsigned host_bits_ = 0;
};

}  // namespace keelson::detail
