#pragma once
#include <keelson/condition.hpp>

/// \file
/// Written by hand, since this group is not in the packages that `./dev schema` reads.

namespace keelson::api::apiregistration_v1 {

using APIServiceCondition = keelson::Condition;

struct ServiceReference {
  std::string ns;
  std::string name;
  std::optional<std::int32_t> port;
  static constexpr JsonNames<1> json_names{{{"ns", "namespace"}}};
  bool operator==(const ServiceReference&) const = default;
};
BOOST_DESCRIBE_STRUCT(ServiceReference, (), (ns, name, port))

struct APIServiceSpec {
  std::optional<ServiceReference> service;
  std::string group;
  std::string version;
  bool insecure_skip_tls_verify = false;
  Bytes ca_bundle;
  std::int32_t group_priority_minimum = 0;
  std::int32_t version_priority = 0;
  static constexpr JsonNames<1> json_names{{{"insecure_skip_tls_verify", "insecureSkipTLSVerify"}}};
  bool operator==(const APIServiceSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(APIServiceSpec, (),
                      (service, group, version, insecure_skip_tls_verify, ca_bundle,
                       group_priority_minimum, version_priority))

struct APIServiceStatus {
  Conditions conditions;
  bool operator==(const APIServiceStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(APIServiceStatus, (), (conditions))

struct APIService {
  static constexpr std::string_view api_version = "apiregistration.k8s.io/v1";
  static constexpr std::string_view kind = "APIService";
  ObjectMeta metadata;
  APIServiceSpec spec;
  APIServiceStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const APIService&) const = default;
};
BOOST_DESCRIBE_STRUCT(APIService, (), (metadata, spec, status))

}  // namespace keelson::api::apiregistration_v1
