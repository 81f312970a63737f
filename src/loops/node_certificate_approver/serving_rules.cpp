#include "loops/node_certificate_approver/serving_rules.hpp"

#include <keelson/text.hpp>
#include "pki/dns_name.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

namespace keelson::loops::node_approver {
namespace {

using certificates::Breach;

bool in_ranges(const IpAddress& address, const ServingRules& rules) {
  return std::ranges::any_of(rules.ranges,
                             [&](const IpRange& range) { return range.contains(address); });
}

bool is_or_is_under(const std::string& name, const std::string& first_labels) {
  return name == first_labels || name.starts_with(first_labels + '.');
}

Breach name_breach(const std::string& name, const std::string& node, const ServingRules& rules) {
  if (!pki::is_dns_name(name)) return fmt::format("{} is not a host name", printable(name));
  if (rules.match_node_name && !is_or_is_under(name, node)) {
    return fmt::format("{} is not a name of node {}", name, node);
  }
  if (!rules.names(name)) return fmt::format("{} does not match the allowed pattern", name);
  return std::nullopt;
}

}  // namespace

Result<NamePattern> parse_name_pattern(const std::string& pattern) {
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) return Error{Errc::bad_input, "not an RE2 pattern: " + compiled->error()};
  return NamePattern{
      [compiled](const std::string& name) { return RE2::FullMatch(name, *compiled); }};
}

Result<IpRange> parse_serving_range(std::string_view text) {
  // "::ffff:10.0.0.0/8" reads as a range of IPv4 addresses, but holds none.
  const auto first = IpAddress::parse(text.substr(0, text.find('/')));
  const auto range = IpRange::parse(text);
  if (first && range && first->is_ipv6() == range->is_ipv6()) return *range;
  return Error{Errc::bad_input,
               fmt::format(R"("{}" is not an address range such as "10.0.0.0/8")", text)};
}

void Reserved::add(std::string_view host) {
  if (auto address = IpAddress::parse(host)) {
    addresses.push_back(*address);
    return;
  }
  if (host.ends_with('.')) host.remove_suffix(1);
  names.push_back(lower_case(host));
}

Breach serving_breach(const certificates::CsrSpec& spec, const pki::Request& request,
                      const ServingRules& rules) {
  if (auto breach = certificates::kubelet_serving_breach(spec, request)) return breach;
  if (spec.username != request.subject.common_name) {
    return "only the node that the subject names may ask for this certificate";
  }
  if (request.names.dns.size() > rules.max_names) {
    return fmt::format("{} DNS names were asked for, and the limit is {}", request.names.dns.size(),
                       rules.max_names);
  }
  for (const std::string& name : request.names.dns) {
    if (auto breach = name_breach(name, certificates::node_of(request), rules)) return breach;
  }
  for (const IpAddress& address : request.names.addresses) {
    if (!in_ranges(address, rules)) return address.text() + " is outside the allowed ranges";
  }
  if (std::chrono::seconds{spec.expiration_seconds.value_or(0)} > rules.max_lifetime) {
    return "expirationSeconds is above the limit of " + format_duration(rules.max_lifetime);
  }
  return std::nullopt;
}

Breach reserved_breach(const pki::AltNames& names, const Reserved& reserved) {
  constexpr const char* reason = " is reserved for the API server";
  for (const std::string& name : names.dns) {
    if (name == "localhost" || name == "kubernetes" || is_or_is_under(name, "kubernetes.default") ||
        std::ranges::count(reserved.names, name) > 0) {
      return name + reason;
    }
  }
  for (const IpAddress& address : names.addresses) {
    if (address.is_loopback() || std::ranges::count(reserved.addresses, address) > 0) {
      return address.text() + reason;
    }
  }
  return std::nullopt;
}

Breach resolution_breach(const pki::AltNames& names, const std::vector<Resolution>& resolved,
                         const ServingRules& rules) {
  if (names.dns.empty()) return std::nullopt;
  std::vector<IpAddress> known;
  for (const auto& [name, addresses] : resolved) {
    if (addresses.empty()) return name + " does not resolve";
    for (const IpAddress& address : addresses) {
      if (!in_ranges(address, rules)) {
        return fmt::format("{} resolves to {}, outside the allowed ranges", name, address.text());
      }
      known.push_back(address);
    }
  }
  for (const IpAddress& address : names.addresses) {
    if (std::ranges::count(known, address) == 0) {
      return "none of the DNS names resolves to " + address.text();
    }
  }
  return std::nullopt;
}

}  // namespace keelson::loops::node_approver
