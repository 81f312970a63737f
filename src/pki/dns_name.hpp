#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace keelson::pki {

/// In lower case and without one final dot, since neither makes another name. Every rule about a
/// name, whether it allows or forbids, looks at this form.
[[nodiscard]] std::string canonical_dns_name(std::string_view name);
/// Sorted, and each once.
[[nodiscard]] std::vector<std::string> canonical_dns_names(std::vector<std::string> names);

/// Whether `name` is dot-separated labels of lower-case letters, digits and inner hyphens, as the
/// name of a Node must be.
[[nodiscard]] bool is_dns_name(std::string_view name);

}  // namespace keelson::pki
