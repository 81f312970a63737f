#include <keelson/crd.hpp>
#include "model/schema/resource_names.hpp"

#include <fmt/format.h>

#include <algorithm>

/// \file
/// Building a `Crd`, and converting between its versions.

namespace keelson {
namespace detail {
namespace {

template <class Subject, class Same>
SchemaNotes& notes_among(std::list<std::pair<Subject, SchemaNotes>>& all, Subject subject,
                         Same same, const std::string& description) {
  auto found = std::ranges::find_if(all, [&](const auto& one) { return same(one.first, subject); });
  if (found == all.end()) found = all.emplace(all.end(), subject, SchemaNotes{});
  if (!description.empty()) found->second.keywords["description"] = description;
  return found->second;
}

Result<Json> converted(Json object, const Converter& converter, const Kind& to) {
  if (converter) return converter(object);
  object.as_object()["apiVersion"] = to.api_version();
  return object;
}

}  // namespace

void SchemaNotes::add_rule(std::string expression, std::string message) {
  JsonObject rule{{"rule", expression}};
  if (!message.empty()) rule["message"] = message;
  Json& rules = keywords["x-kubernetes-validations"];
  (rules.is_array() ? rules.get_array() : rules.emplace_array()).emplace_back(std::move(rule));
}

SchemaNotes& SchemaNotes::of_elements() {
  if (!elements) elements = std::make_shared<SchemaNotes>();
  return *elements;
}

SchemaNotes& CrdPlan::notes_on(MemberId member, const std::string& description) {
  return notes_among(member_notes, member, std::equal_to{}, description);
}

SchemaNotes& CrdPlan::notes_on(const std::type_info& type, const std::string& description) {
  const auto same = [](const auto* left, const auto* right) { return *left == *right; };
  return notes_among(type_notes, &type, same, description);
}

Json with_metadata_of(const Json& original, Json written) {
  const Json* stored = find_at(original, "/metadata");
  if (stored == nullptr || !stored->is_object()) return written;
  JsonObject metadata = stored->get_object();
  for (const std::string name : {"labels", "annotations"}) {
    if (const Json* edited = find_at(written, "/metadata/" + name)) {
      metadata[name] = *edited;
    } else {
      metadata.erase(name);
    }
  }
  written.as_object()["metadata"] = std::move(metadata);
  return written;
}

}  // namespace detail

AnyCrd::AnyCrd(Resource stated, const detail::Shape& shape, const std::string& description)
    : plan_(std::make_shared<detail::CrdPlan>()) {
  if (stated.plural.empty()) stated.plural = detail::conventional_plural(stated.kind.name);
  plan_->resource = std::move(stated);
  plan_->shape = &shape;
  std::ignore = plan_->notes_on(*shape.type, description);
}

void AnyCrd::add_version(const AnyCrd& other, detail::Converter to_stored,
                         detail::Converter from_stored) {
  plan_->others.push_back({other.plan_, std::move(to_stored), std::move(from_stored)});
}

bool AnyCrd::converts() const {
  return std::ranges::any_of(plan_->others, [](const auto& other) { return !!other.to_stored; });
}

Result<Json> AnyCrd::convert(const Json& object, std::string_view api_version) const {
  const Kind& stored = plan_->resource.kind;
  const std::string_view given = string_at(object, "/apiVersion");
  const auto version_named = [&](std::string_view name) {
    return std::ranges::find(plan_->others, name, [](const auto& other) {
      return other.plan->resource.kind.api_version();
    });
  };
  for (const std::string_view name : {given, api_version}) {
    if (name != stored.api_version() && version_named(name) == plan_->others.end())
      return Error{Errc::bad_input, fmt::format(R"({} has no version "{}")", stored.text(), name)};
  }
  if (given == api_version) return object;

  Result<Json> result = object;
  if (const auto from = version_named(given); from != plan_->others.end())
    result = detail::converted(object, from->to_stored, stored);
  if (const auto to = version_named(api_version); result && to != plan_->others.end())
    result = detail::converted(std::move(*result), to->from_stored, to->plan->resource.kind);
  if (result) return result;
  return result.error().during(fmt::format("converting {} {} from {} to {}", stored.name,
                                           Object{object}.key().text(), given, api_version));
}

}  // namespace keelson
