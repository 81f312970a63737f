#include <keelson/api/apiextensions_v1.hpp>
#include <keelson/crd.hpp>
#include <keelson/text.hpp>
#include "model/base/dns_names.hpp"
#include "model/crd/schema_checks.hpp"
#include "model/crd/struct_schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

/// \file
/// A `Crd` as a CustomResourceDefinition.

namespace keelson {
namespace detail {
namespace {

namespace extensions = api::apiextensions_v1;
using extensions::CustomResourceColumnDefinition;
using extensions::CustomResourceDefinitionVersion;

Error wrong_definition(std::string cause) { return {Errc::bad_input, std::move(cause)}; }

bool has_status_subresource(const CrdPlan& plan) {
  return plan.status_subresource && plan.shape->named != nullptr &&
         std::ranges::count(plan.shape->named(), "status", &NamedMember::name) > 0;
}

Result<void> check_names(const CrdPlan& plan) {
  const Resource& resource = plan.resource;
  const std::string& group = resource.kind.group;
  if (!is_dns_subdomain(group) || group.find('.') == std::string::npos) {
    return wrong_definition(fmt::format(
        R"(its api_version is "{}", and must be a domain and a version, as in "example.com/v1")",
        resource.kind.api_version()));
  }
  std::vector<std::string> names{resource.kind.version, lower_case(resource.kind.name),
                                 resource.plural};
  names.insert(names.end(), resource.short_names.begin(), resource.short_names.end());
  names.insert(names.end(), plan.categories.begin(), plan.categories.end());
  for (const std::string& name : names) {
    if (is_dns_label(name) && name.front() > '9') continue;
    return wrong_definition(fmt::format(
        R"("{}" must be up to 63 lower-case letters, digits and dashes, a letter first)", name));
  }
  if (is_kubernetes_domain(group) && !plan.annotations.contains("api-approved.kubernetes.io"))
    return wrong_definition(
        "its group is Kubernetes' own, which takes the annotation api-approved.kubernetes.io");
  return {};
}

Result<std::string> column_type(const MemberPlace& place) {
  using enum Shape::Form;
  switch (place.form) {
    case boolean: return "boolean";
    case integer: return "integer";
    case number: return "number";
    case time: return "date";
    case structure:
    case built_in:
    case condition:
    case embedded_object: return schema_error(place.path, "a column cannot show a struct");
    default: return "string";
  }
}

Result<std::vector<CustomResourceColumnDefinition>> columns_of(const CrdPlan& plan,
                                                               const StructSchema& schema) {
  std::vector<CustomResourceColumnDefinition> columns;
  for (ColumnPlan column : plan.columns) {
    if (column.member) {
      const auto place = schema.place_of(*column.member);
      const auto type = place ? column_type(*place) : place.error();
      if (!type) return type.error().during("column " + column.name);
      column.json_path = place->path;
      column.type = *type;
    }
    columns.push_back({.name = column.name,
                       .type = column.type,
                       .priority = column.wide ? 1 : 0,
                       .json_path = column.json_path});
  }
  // The server shows the age only where there are no columns.
  if (!columns.empty() &&
      std::ranges::count(columns, "Age", &CustomResourceColumnDefinition::name) == 0)
    columns.push_back({.name = "Age", .type = "date", .json_path = ".metadata.creationTimestamp"});
  return columns;
}

Result<extensions::CustomResourceSubresourceScale> scale_of(const ScalePlan& scale,
                                                            const StructSchema& schema) {
  const auto wanted = schema.place_of(scale.wanted);
  const auto present = schema.place_of(scale.present);
  const auto selector = schema.place_of(scale.selector.value_or(scale.present));
  for (const auto* place : {&wanted, &present, &selector}) {
    if (!*place) return place->error();
  }
  if (!wanted->path.starts_with(".spec."))
    return schema_error(wanted->path, "it is not in the spec");
  if (!present->path.starts_with(".status."))
    return schema_error(present->path, "it is not in the status");
  return extensions::CustomResourceSubresourceScale{
      wanted->path, present->path, scale.selector ? std::optional{selector->path} : std::nullopt};
}

Result<CustomResourceDefinitionVersion> version_of(const CrdPlan& plan) {
  if (auto named = check_names(plan); !named) return named.error();
  auto schema = schema_of(plan);
  if (!schema) return schema.error();
  auto columns = columns_of(plan, *schema);
  if (!columns) return columns.error();
  CustomResourceDefinitionVersion version{.name = plan.resource.kind.version,
                                          .served = true,
                                          .deprecated = plan.deprecation.has_value(),
                                          .deprecation_warning = plan.deprecation,
                                          .additional_printer_columns = std::move(*columns)};
  extensions::CustomResourceSubresources subresources;
  if (has_status_subresource(plan)) subresources.status.emplace();
  if (plan.scale) {
    auto scale = scale_of(*plan.scale, *schema);
    if (!scale) return scale.error().during("scale");
    subresources.scale = std::move(*scale);
  }
  if (subresources.status || subresources.scale) version.subresources = std::move(subresources);
  for (const MemberId& member : plan.selectable) {
    const auto place = schema->place_of(member);
    if (!place) return place.error().during("selectable");
    version.selectable_fields.push_back({place->path});
  }
  version.schema.emplace().open_api_v3_schema = std::move(schema->schema);
  return version;
}

/// The first place at which two schemas keep different data. Nothing if there is none.
std::optional<std::string> structural_difference(const Json& left, const Json& right,
                                                 const std::string& path) {
  if (string_at(left, "/type") != string_at(right, "/type")) return path;
  static const Json none;
  const auto part = [](const Json& schema, const std::string& pointer) -> const Json& {
    const Json* found = find_at(schema, pointer);
    return found != nullptr ? *found : none;
  };
  std::map<std::string, std::string> parts{{"/items", "[]"}, {"/additionalProperties", "[]"}};
  for (const Json* schema : {&left, &right}) {
    if (!part(*schema, "/properties").is_object()) continue;
    for (const auto& property : part(*schema, "/properties").get_object())
      parts["/properties/" + escape_pointer(property.key())] = '.' + std::string{property.key()};
  }
  for (const auto& [pointer, step] : parts) {
    const Json& one = part(left, pointer);
    const Json& other = part(right, pointer);
    if (one.is_null() != other.is_null()) return path + step;
    if (one.is_null()) continue;
    if (auto inner = structural_difference(one, other, path + step)) return inner;
  }
  return std::nullopt;
}

Result<CustomResourceDefinitionVersion> other_version(
    const CrdPlan& stored, const CrdPlan::OtherVersion& other,
    const std::vector<CustomResourceDefinitionVersion>& earlier) {
  const Kind& kind = other.plan->resource.kind;
  if (!kind.same_objects(stored.resource.kind))
    return wrong_definition("it is no version of " + stored.resource.kind.text());
  if (std::ranges::count(earlier, kind.version, &CustomResourceDefinitionVersion::name) > 0)
    return wrong_definition("this version is served twice");
  if (!other.plan->others.empty())
    return wrong_definition("also_serves() belongs on the stored version, " + earlier.front().name);
  auto version = version_of(*other.plan);
  if (!version || other.to_stored) return version;
  const auto place = structural_difference(earlier.front().schema->open_api_v3_schema,
                                           version->schema->open_api_v3_schema, "");
  if (!place) return version;
  return schema_error(*place, fmt::format("it differs in {}, so also_serves() needs conversions",
                                          earlier.front().name));
}

Error of_kind(const Error& error, const Kind& kind) {
  return error.during(fmt::format("the definition of {} ({})", kind.name, kind.api_version()));
}

Resource served_as(const CrdPlan& version, const CrdPlan& stored) {
  Resource resource = stored.resource;
  resource.kind = version.resource.kind;
  resource.singular = lower_case(resource.kind.name);
  if (has_status_subresource(version)) resource.subresources.emplace_back("status");
  if (version.scale) resource.subresources.emplace_back("scale");
  return resource;
}

}  // namespace
}  // namespace detail

std::vector<Resource> AnyCrd::resources() const {
  std::vector<Resource> all{detail::served_as(*plan_, *plan_)};
  for (const auto& other : plan_->others) all.push_back(detail::served_as(*other.plan, *plan_));
  return all;
}

Result<Json> AnyCrd::manifest() const {
  const Resource& resource = plan_->resource;
  auto stored = detail::version_of(*plan_);
  if (!stored) return detail::of_kind(stored.error(), resource.kind);
  stored->storage = true;
  api::apiextensions_v1::CustomResourceDefinition definition{
      .metadata = {.name = resource.plural + '.' + resource.kind.group,
                   .annotations = plan_->annotations},
      .spec = {.group = resource.kind.group,
               .names = {.plural = resource.plural,
                         .singular = lower_case(resource.kind.name),
                         .short_names = resource.short_names,
                         .kind = resource.kind.name,
                         .list_kind = resource.kind.name + "List",
                         .categories = plan_->categories},
               .scope = resource.namespaced ? "Namespaced" : "Cluster",
               .versions = {std::move(*stored)}}};
  for (const auto& other : plan_->others) {
    auto version = detail::other_version(*plan_, other, definition.spec.versions);
    if (!version) return detail::of_kind(version.error(), other.plan->resource.kind);
    definition.spec.versions.push_back(std::move(*version));
  }
  Json manifest = to_json(definition);
  // kubectl's validation wants it even where it is false.
  for (Json& version : manifest.at_pointer("/spec/versions").as_array())
    version.as_object().emplace("storage", false);
  return manifest;
}

}  // namespace keelson
