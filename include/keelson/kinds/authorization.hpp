#pragma once
#include <keelson/object.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

/// \file
/// The authorization.k8s.io group.

namespace keelson {

/// An action on an API resource. An empty namespace or name means all of them.
struct ResourceAttributes {
  std::string ns;
  std::string verb;
  std::string group;
  std::string version;
  std::string resource;
  std::string subresource;
  std::string name;

  static constexpr JsonNames<1> json_names{{{"ns", "namespace"}}};
  bool operator==(const ResourceAttributes&) const = default;
};
BOOST_DESCRIBE_STRUCT(ResourceAttributes, (),
                      (ns, verb, group, version, resource, subresource, name))

/// An action on any other path, such as "get" on "/metrics".
struct NonResourceAttributes {
  std::string path;
  std::string verb;
  bool operator==(const NonResourceAttributes&) const = default;
};
BOOST_DESCRIBE_STRUCT(NonResourceAttributes, (), (path, verb))

/// Who would act, and exactly one of the two kinds of action.
struct SubjectAccessReviewSpec {
  std::optional<ResourceAttributes> resource_attributes;
  std::optional<NonResourceAttributes> non_resource_attributes;
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
  bool operator==(const SubjectAccessReviewSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(SubjectAccessReviewSpec, (),
                      (resource_attributes, non_resource_attributes, user, uid, groups, extra))

struct SubjectAccessReviewStatus {
  bool allowed = false;
  bool denied = false;  ///< An authorizer said no, as against none saying yes.
  std::string reason;
  std::string evaluation_error;
  bool operator==(const SubjectAccessReviewStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(SubjectAccessReviewStatus, (), (allowed, denied, reason, evaluation_error))

/// Asks whether a user may do something. `Client::create` gives the answer; nothing is stored.
struct SubjectAccessReview {
  static constexpr std::string_view api_version = "authorization.k8s.io/v1";
  static constexpr std::string_view kind = "SubjectAccessReview";

  ObjectMeta metadata;
  SubjectAccessReviewSpec spec;
  SubjectAccessReviewStatus status;
  bool operator==(const SubjectAccessReview&) const = default;
};
BOOST_DESCRIBE_STRUCT(SubjectAccessReview, (), (metadata, spec, status))

}  // namespace keelson
