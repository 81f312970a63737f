#include "model/base/dns_names.hpp"

#include <string>

namespace keelson::detail {

bool is_dns_label(std::string_view text) {
  return text.size() <= 63 && text.find('.') == std::string_view::npos && is_dns_subdomain(text);
}

bool is_dns_subdomain(std::string_view text) {
  const auto is_alphanumeric = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
  };
  if (text.size() > 253) return false;
  char previous = '.';
  for (const char letter : text) {
    const bool fits = is_alphanumeric(letter) || (letter == '-' && previous != '.') ||
                      (letter == '.' && is_alphanumeric(previous));
    if (!fits) return false;
    previous = letter;
  }
  return is_alphanumeric(previous);
}

bool is_kubernetes_domain(std::string_view group) {
  const std::string dotted = '.' + std::string{group};
  return dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io");
}

}  // namespace keelson::detail
