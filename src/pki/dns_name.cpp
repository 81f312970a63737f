#include "pki/dns_name.hpp"

#include <keelson/text.hpp>

#include <algorithm>

namespace keelson::pki {
namespace {

bool is_dns_label(std::string_view label) {
  return !label.empty() && label.front() != '-' && label.back() != '-' &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace

std::string canonical_dns_name(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return lower_case(name);
}

std::vector<std::string> canonical_dns_names(std::vector<std::string> names) {
  std::ranges::transform(names, names.begin(), canonical_dns_name);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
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
