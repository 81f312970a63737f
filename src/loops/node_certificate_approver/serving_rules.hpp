#pragma once
#include "loops/certificates/rules.hpp"

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

/// \file
/// Which names and addresses a kubelet may put in its serving certificate, on any cluster.

namespace keelson::loops::node_approver {

/// Whether a whole name, in its canonical form, matches.
using NamePattern = std::function<bool(const std::string&)>;

/// Compiles an RE2 pattern, which is anchored at both ends and ignores case. Errors: `bad_input`.
[[nodiscard]] Result<NamePattern> parse_name_pattern(const std::string& pattern);

/// Reads "10.0.0.0/8" or "fd00::/8". Errors: `bad_input`.
[[nodiscard]] Result<IpRange> parse_serving_range(std::string_view text);

struct ServingRules {
  std::vector<IpRange> ranges;
  NamePattern names;
  std::size_t max_names = 1;
  Duration max_lifetime = std::chrono::days{367};
  bool match_node_name = true;  ///< A DNS name must be the node's, or begin with it and a dot.
  bool resolve_names = true;
};

/// Names and addresses at which clients reach the API server. They trust the authority that signs
/// for kubelets, so a kubelet with one of these could pass for the server.
struct Reserved {
  std::vector<std::string> names;
  std::vector<IpAddress> addresses;

  /// Takes a name or an address.
  void add(std::string_view host);
};

/// The rules that need no lookup.
[[nodiscard]] certificates::Breach serving_breach(const certificates::CsrSpec& spec,
                                                  const pki::Request& request,
                                                  const ServingRules& rules);

/// Also covers loopback, and the names of the "kubernetes" Service in any cluster domain.
[[nodiscard]] certificates::Breach reserved_breach(const pki::AltNames& names,
                                                   const Reserved& reserved);

struct Resolution {
  std::string name;
  std::vector<IpAddress> addresses;  ///< Empty: there is no such name.
};

/// Whether DNS agrees with the request, given what each of its names resolved to.
[[nodiscard]] certificates::Breach resolution_breach(const pki::AltNames& names,
                                                     const std::vector<Resolution>& resolved,
                                                     const ServingRules& rules);

}  // namespace keelson::loops::node_approver
