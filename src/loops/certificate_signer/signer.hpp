#pragma once
#include "cloud/call_metrics.hpp"
#include "loops/certificates/loop.hpp"

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace keelson::loops::signer {

inline constexpr std::string_view loop_name = "certificate-signer";

struct Issued {
  std::string certificate;  ///< PEM.
};
/// The request can never be signed.
struct Refused {
  std::string rule;
};
/// A dry run kept the request from being sent to its signer.
struct NotSent {};
using Issuance = std::variant<Issued, Refused, NotSent>;

/// Where certificates come from. It is given only approved requests, which outlive the call.
class Issuer {
 public:
  Issuer() = default;
  Issuer(const Issuer&) = delete;
  Issuer& operator=(const Issuer&) = delete;
  virtual ~Issuer() = default;

  [[nodiscard]] virtual cloud::MetricNames metric_names() const {
    return cloud::MetricNames::conventional;
  }

  [[nodiscard]] virtual Task<Result<Issuance>> issue(const certificates::Filed* filed,
                                                     const pki::Request* request,
                                                     Context ctx) const = 0;
};

Controller install(Manager& manager, ControllerOptions options, std::vector<std::string> signers,
                   std::shared_ptr<const Issuer> issuer);

}  // namespace keelson::loops::signer
