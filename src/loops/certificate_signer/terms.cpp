#include "loops/certificate_signer/terms.hpp"

#include <algorithm>

namespace keelson::loops::signer {

pki::Terms terms_for(const certificates::CsrSpec& spec, Duration longest, WallTime now) {
  using std::chrono::seconds;
  // Every certificate starts early, for clocks that lag. Only a long one pays for that at its end.
  constexpr std::chrono::minutes clock_skew{5};
  constexpr std::chrono::hours long_lived{8};

  auto lifetime = std::chrono::floor<seconds>(longest);
  if (spec.expiration_seconds) {
    const seconds asked = std::max<seconds>(seconds{*spec.expiration_seconds}, shortest_lifetime);
    lifetime = std::min(lifetime, asked);
  }
  const WallTime start = now - clock_skew;
  return {.not_before = start,
          .not_after = (lifetime < long_lived ? now : start) + lifetime,
          .digital_signature = certificates::has_usage(spec, certificates::digital_signature),
          .key_encipherment = certificates::has_usage(spec, certificates::key_encipherment),
          .client_auth = certificates::has_usage(spec, certificates::client_auth),
          .server_auth = certificates::has_usage(spec, certificates::server_auth)};
}

}  // namespace keelson::loops::signer
