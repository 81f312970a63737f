#include "testkit/simulated/filter.hpp"

#include <algorithm>
#include <sstream>

#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

std::string field_text(const Json& object, const std::string& pointer) {
  const Json* value = find_at(object, pointer);
  if (value == nullptr) return "";
  return value->is_string() ? std::string{value->get_string()} : to_text(*value);
}

}  // namespace

Result<Filter> Filter::of(const Call& call) {
  Filter filter;
  filter.ns_ = call.key.ns;
  auto labels = LabelSelector::parse(call.parameter("labelSelector"));
  if (!labels) return labels.error();
  filter.labels_ = std::move(*labels);

  std::istringstream terms{std::string{call.parameter("fieldSelector")}};
  for (std::string term; std::getline(terms, term, ',');) {
    const auto sign = term.find_first_of("!=");
    if (sign == std::string::npos) return refusal(400, "invalid field selector: " + term);
    std::string pointer = "/" + term.substr(0, sign);
    std::ranges::replace(pointer, '.', '/');
    const auto value = std::min(term.find_first_not_of('=', sign + 1), term.size());
    filter.fields_.push_back({std::move(pointer), term.substr(value), term[sign] == '='});
  }
  return filter;
}

bool Filter::matches(const Stored& object) const {
  if (!ns_.empty() && object.key.ns != ns_) return false;
  if (labels_ == LabelSelector{} && fields_.empty()) return true;

  const bool metadata_suffices = std::ranges::all_of(
      fields_, [](const FieldTest& test) { return test.pointer.starts_with("/metadata/"); });
  const Json json = metadata_suffices ? metadata_json(object) : whole_json(object);
  const auto label = [&](std::string_view key) -> std::optional<std::string_view> {
    const Json* value = find_at(json, "/metadata/labels/" + escape_pointer(key));
    if (value == nullptr || !value->is_string()) return std::nullopt;
    return value->get_string();
  };
  return labels_.matches(label) && std::ranges::all_of(fields_, [&](const FieldTest& test) {
           return (field_text(json, test.pointer) == test.value) == test.equal;
         });
}

}  // namespace keelson::testkit::simulated
