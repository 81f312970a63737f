#include "loops/node_certificate_approver/gce_rules.hpp"
#include <keelson/text.hpp>
#include "pki/dns_name.hpp"
#include "pki/tpm.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::loops::node_approver {
namespace {

/// A project as internal DNS spells it: "example.com:web" is "web.example.com".
std::optional<std::string> project_domain(const std::string& project) {
  const std::size_t colon = project.find(':');
  if (colon == std::string::npos) return project;
  if (colon != project.rfind(':')) return std::nullopt;
  return project.substr(colon + 1) + '.' + project.substr(0, colon);
}

bool has_address(const cloud::Instance& vm, const IpAddress& address) {
  const auto is_it = [&](const std::string& text) { return IpAddress::parse(text) == address; };
  return std::ranges::any_of(vm.network_interfaces, [&](const cloud::NetworkInterface& card) {
    return is_it(card.network_ip) || is_it(card.ipv6_address) ||
           std::ranges::any_of(card.access_configs, is_it, &cloud::AccessConfig::nat_ip) ||
           std::ranges::any_of(card.ipv6_access_configs, is_it,
                               &cloud::AccessConfig::external_ipv6);
  });
}

bool has_only_other_ranges(const cloud::Instance& vm, const std::string& pod_range) {
  bool any = false;
  for (const cloud::NetworkInterface& card : vm.network_interfaces) {
    for (const cloud::AliasRange& alias : card.alias_ip_ranges) {
      if (alias.ip_cidr_range == pod_range) return false;
      any = true;
    }
  }
  return any;
}

std::string_view block_of(const pki::Request& request, std::string_view type) {
  const std::string* bytes = request.pem.last(type);
  return bytes == nullptr ? std::string_view{} : *bytes;
}

}  // namespace

certificates::Breach instance_names_breach(const pki::AltNames& names,
                                           const cloud::InstanceRef& where,
                                           const cloud::Instance& vm) {
  const auto domain = project_domain(lower_case(where.project));
  if (!domain) return fmt::format("project {} has no internal DNS name", where.project);
  for (const std::string& name : pki::canonical_dns_names(names.dns)) {
    if (name != where.name && name != fmt::format("{}.c.{}.internal", where.name, *domain) &&
        name != fmt::format("{}.{}.c.{}.internal", where.name, where.zone, *domain)) {
      return fmt::format("{} is not a name of VM {}", printable(name), where.name);
    }
  }
  for (const IpAddress& address : names.addresses) {
    if (!has_address(vm, address)) {
      return fmt::format("{} is not an address of VM {}", address.text(), where.name);
    }
  }
  return std::nullopt;
}

Result<VmClaim> read_claim(const pki::Request& request, std::string_view project) {
  auto claim = from_text<VmClaim>(block_of(request, certificates::identity_block));
  if (!claim) return claim.error().during("the VM identity cannot be read");
  if (claim->name != certificates::node_of(request)) {
    return Error{Errc::invalid, "the VM identity names another VM than the subject does"};
  }
  if (claim->project_name != project) {
    return Error{Errc::invalid, "the VM identity names another project than the cluster's"};
  }
  return claim;
}

Result<void> check_attestation(const pki::Request& request, std::string_view tpm_key) {
  const auto signer = pki::read_rsa_public_key(tpm_key);
  if (!signer) return signer.error().during("the VM's attestation key");
  const std::string_view attestation = block_of(request, certificates::attestation_block);
  if (!pki::verify_rsa_sha256(*signer, attestation,
                              block_of(request, certificates::signature_block))) {
    return Error{Errc::invalid, "the attestation is not signed by the VM's TPM"};
  }
  const auto key = pki::public_key_of(request);
  if (!key) return key.error();
  const auto expected = pki::tpm_name(*key);
  if (!expected) return expected.error();
  const auto certified = pki::certified_name(attestation);
  if (!certified) return certified.error();
  if (*certified != *expected) return Error{Errc::invalid, "the attestation is for another key"};
  return {};
}

bool may_be_stale(const Node& node, StaleRule rule) {
  return rule == StaleRule::by_instance_id || !node.spec.pod_cidr.empty();
}

Result<bool> is_stale(const Node& node, const cloud::Instance* vm, StaleRule rule) {
  if (!may_be_stale(node, rule)) return false;
  if (vm == nullptr) return true;
  const auto recorded = node.metadata.annotation(cloud::instance_id_annotation).value_or("");
  if (!recorded.empty()) {
    if (!vm->id) return Error{Errc::malformed, "Compute gave the VM no id"};
    if (recorded == vm->id->text()) return false;
  }
  if (rule == StaleRule::by_instance_id) return !recorded.empty();
  return has_only_other_ranges(*vm, node.spec.pod_cidr);
}

}  // namespace keelson::loops::node_approver
