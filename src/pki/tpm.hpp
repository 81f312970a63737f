#pragma once
#include "pki/key.hpp"

#include <string>
#include <string_view>

/// \file
/// The two TPM 2.0 structures with which a machine vouches for a key.

namespace keelson::pki {

/// The name of the key that a TPMS_ATTEST from TPM2_Certify vouches for.
/// Errors: `malformed` for any other type of attestation, and for one that is cut short.
[[nodiscard]] Result<std::string> certified_name(std::string_view attestation);

/// The TPMT_PUBLIC under which a node loads its ECDSA key into its TPM.
/// Errors: `malformed` for a key that is not on a NIST curve.
[[nodiscard]] Result<std::string> tpm_public_area(const KeyHandle& key);

/// The name that a TPM gives that area: an algorithm number and a SHA-256 digest.
[[nodiscard]] Result<std::string> tpm_name(const KeyHandle& key);

}  // namespace keelson::pki
