#pragma once
#include <keelson/kinds/core.hpp>
#include "cloud/instance.hpp"
#include "loops/certificates/rules.hpp"

#include <cstdint>
#include <string>

/// \file
/// What a kubelet's request must have in common with its VM. None of it does I/O.

namespace keelson::loops::node_approver {

/// Whether every name and address belongs to the VM, which was found at `where`.
[[nodiscard]] certificates::Breach instance_names_breach(const pki::AltNames& names,
                                                         const cloud::InstanceRef& where,
                                                         const cloud::Instance& vm);

/// Which VM a requester says it is. Nothing vouches for any of it.
struct VmClaim {
  std::string zone;
  std::uint64_t id = 0;
  std::string name;
  std::string project_name;
  static constexpr JsonNames<1> json_names{{{"project_name", "project_name"}}};
};
BOOST_DESCRIBE_STRUCT(VmClaim, (), (zone, id, name, project_name))

// These take a request of `GceFlow::attested_client`. An error is a reason to deny it.

/// The claim, once it is known to be about the request's node and this project.
[[nodiscard]] Result<VmClaim> read_claim(const pki::Request& request, std::string_view project);
/// Checks that the TPM whose public key is `tpm_key` certified the request's own key.
[[nodiscard]] Result<void> check_attestation(const pki::Request& request, std::string_view tpm_key);

/// How to tell that a Node belongs to an earlier VM of the same name.
enum class StaleRule : std::uint8_t {
  by_pod_range,    ///< Its Pod range is not one of the VM's alias ranges.
  by_instance_id,  ///< It is annotated with another VM's id.
};

/// Whether the answer of `is_stale` depends on the VM; if not, the Node stays.
[[nodiscard]] bool may_be_stale(const Node& node, StaleRule rule);
/// `vm` is null if there is none of that name. Errors: `malformed` if it lacks an id that is
/// needed.
[[nodiscard]] Result<bool> is_stale(const Node& node, const cloud::Instance* vm, StaleRule rule);

}  // namespace keelson::loops::node_approver
