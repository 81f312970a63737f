#pragma once
#include <string_view>

namespace keelson::pki {

/// Whether `name` is dot-separated labels of lower-case letters, digits and inner hyphens, as the
/// name of a Node must be.
[[nodiscard]] bool is_dns_name(std::string_view name);

}  // namespace keelson::pki
