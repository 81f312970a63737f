#pragma once
#include <keelson/detail/crd_plan.hpp>

namespace keelson::detail {

/// Where a member stands in an object.
struct MemberPlace {
  MemberId member;
  std::string path;  ///< ".spec.replicas". Within a list or a map it holds "[]".
  Shape::Form form{};
};

struct StructSchema {
  JsonObject schema;
  std::vector<MemberPlace> places;

  /// Errors: `bad_input`, unless it has just one place, outside any list or map.
  [[nodiscard]] Result<MemberPlace> place_of(const MemberId& member) const;
};

/// The structural schema of one version. Errors: `bad_input`, naming the member.
[[nodiscard]] Result<StructSchema> schema_of(const CrdPlan& plan);

}  // namespace keelson::detail
