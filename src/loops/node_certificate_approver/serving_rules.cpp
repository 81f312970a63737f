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

/// `name` is canonical. `node` is part of a user's name, where case does make another user.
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
  RE2::Options options{RE2::Quiet};
  options.set_case_sensitive(false);
  auto compiled = std::make_shared<const RE2>(pattern, options);
  if (!compiled->ok()) return Error{Errc::bad_input, "not an RE2 pattern: " + compiled->error()};
  // Not for every pattern, or `node\..*` would come to allow a bare "node".
  static const RE2 final_dot{R"((?:\\\.|\[\.\])\)*\$?$)"};
  return NamePattern{
      [compiled, dotted = RE2::PartialMatch(pattern, final_dot)](const std::string& name) {
        return RE2::FullMatch(name, *compiled) || (dotted && RE2::FullMatch(name + '.', *compiled));
      }};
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
  names.push_back(pki::canonical_dns_name(host));
}

Breach serving_breach(const certificates::CsrSpec& spec, const pki::Request& request,
                      const ServingRules& rules) {
  if (auto breach = certificates::kubelet_serving_breach(spec, request)) return breach;
  if (spec.username != request.subject.common_name) {
    return "only the node that the subject names may ask for this certificate";
  }
  const std::vector<std::string> names = pki::canonical_dns_names(request.names.dns);
  if (names.size() > rules.max_names) {
    return fmt::format("{} DNS names were asked for, and the limit is {}", names.size(),
                       rules.max_names);
  }
  for (const std::string& name : names) {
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
  for (const std::string& name : pki::canonical_dns_names(names.dns)) {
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
