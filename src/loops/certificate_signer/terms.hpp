#pragma once
#include "loops/certificates/rules.hpp"
#include "pki/authority.hpp"

namespace keelson::loops::signer {

inline constexpr std::chrono::minutes shortest_lifetime{10};

/// The validity and usages of the certificate for `spec`. The requester may ask for less than
/// `longest`, and never gets more.
[[nodiscard]] pki::Terms terms_for(const certificates::CsrSpec& spec, Duration longest,
                                   WallTime now);

}  // namespace keelson::loops::signer
