#pragma once
#include <string_view>

namespace keelson::detail {

/// Up to 63 lower-case letters, digits and inner dashes: a namespace.
[[nodiscard]] bool is_dns_label(std::string_view text);
/// Such words joined by dots, up to 253 characters: an API group.
[[nodiscard]] bool is_dns_subdomain(std::string_view text);
/// Whether an API group is one in which only Kubernetes itself may define kinds unasked.
[[nodiscard]] bool is_kubernetes_domain(std::string_view group);

}  // namespace keelson::detail
