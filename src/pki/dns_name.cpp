#include "pki/dns_name.hpp"

namespace keelson::pki {
namespace {

bool is_dns_label(std::string_view label) {
  return !label.empty() && label.front() != '-' && label.back() != '-' &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace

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
