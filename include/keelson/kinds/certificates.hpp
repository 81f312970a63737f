#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// \file
/// The certificates.k8s.io group.

namespace keelson {

/// What is asked for, and by whom. The server fills in the requester, and none of it can change.
struct CertificateSigningRequestSpec {
  Bytes request;  ///< PEM text whose first block is a PKCS#10 request.
  std::string signer_name;
  std::optional<std::int32_t> expiration_seconds;
  std::vector<std::string> usages;  ///< "digital signature", "client auth" and so on.
  std::string username;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
  bool operator==(const CertificateSigningRequestSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(CertificateSigningRequestSpec, (),
                      (request, signer_name, expiration_seconds, usages, username, uid, groups,
                       extra))

/// "Approved" and "Denied" are written through the "approval" subresource, and "Failed" through
/// "status". None of the three can be taken back.
struct CertificateSigningRequestCondition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::optional<WallTime> last_update_time;
  std::optional<WallTime> last_transition_time;
  bool operator==(const CertificateSigningRequestCondition&) const = default;
};
BOOST_DESCRIBE_STRUCT(CertificateSigningRequestCondition, (),
                      (type, status, reason, message, last_update_time, last_transition_time))

struct CertificateSigningRequestStatus {
  std::vector<CertificateSigningRequestCondition> conditions;
  Bytes certificate;  ///< PEM text. The server accepts it even on a request that nobody approved.
  bool operator==(const CertificateSigningRequestStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(CertificateSigningRequestStatus, (), (conditions, certificate))

struct CertificateSigningRequest {
  static constexpr std::string_view api_version = "certificates.k8s.io/v1";
  static constexpr std::string_view kind = "CertificateSigningRequest";

  ObjectMeta metadata;
  CertificateSigningRequestSpec spec;
  CertificateSigningRequestStatus status;
  bool operator==(const CertificateSigningRequest&) const = default;
};
BOOST_DESCRIBE_STRUCT(CertificateSigningRequest, (), (metadata, spec, status))

}  // namespace keelson
