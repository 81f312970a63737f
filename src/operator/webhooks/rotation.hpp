#pragma once
#include <keelson/kinds/core.hpp>
#include <keelson/patch.hpp>
#include "net/server/key_pair.hpp"

/// \file
/// The rules for webhook certificates that an operator issues itself. Each is self-signed, so there
/// is no authority whose key must be kept or rotated. A new one is trusted beside the last before
/// it is served, so no call fails meanwhile.

namespace keelson::program {

using Hosts = std::set<std::string>;

/// What the Secret holds: "tls.crt" and "tls.key", "previous.crt" and "previous.key".
struct Generations {
  wire::PemPair newest;
  wire::PemPair previous;  ///< Empty once it has expired.

  [[nodiscard]] static Generations in(const Secret& secret);
  [[nodiscard]] BytesMap secret_data() const;
  /// For each `caBundle`.
  [[nodiscard]] std::string bundle() const { return newest.certificate + previous.certificate; }
  bool operator==(const Generations&) const = default;
};

struct RotationTerms {
  Hosts hosts;
  Duration lifetime{};
  WallTime now;

  /// How long the API servers get to notice a new `caBundle`.
  [[nodiscard]] Duration settling_time() const;
};

/// What the Secret should hold. A certificate is replaced when a third of its lifetime is left, or
/// at once if it is damaged or lacks a host.
[[nodiscard]] Generations rotated(Generations held, const RotationTerms& terms);

/// `trusted_since` is when every caller was first seen to have `held.bundle()`, if they have.
[[nodiscard]] const wire::PemPair& pair_to_serve(const Generations& held,
                                                 const RotationTerms& terms,
                                                 std::optional<WallTime> trusted_since);

/// How long until one of the two above may answer otherwise, and at most an hour.
[[nodiscard]] Duration time_to_next_step(const Generations& held, const RotationTerms& terms,
                                         std::optional<WallTime> trusted_since);

/// The hosts that a webhook configuration or a definition calls.
[[nodiscard]] Hosts hosts_called_by(const Object& caller);
/// What gives it this `caBundle`. Nothing if it has that already.
[[nodiscard]] std::optional<Patch> bundle_patch(const Object& caller, const std::string& bundle);

}  // namespace keelson::program
