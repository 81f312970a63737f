#include "model/schema/resource_names.hpp"

#include <keelson/text.hpp>
#include "model/schema/api_schema.hpp"

#include <algorithm>

namespace keelson::detail {

std::string conventional_plural(std::string_view kind) {
  std::string name = lower_case(kind);
  if (name.ends_with("endpoints")) return name;
  for (const char* ending : {"s", "x", "z", "ch", "sh"}) {
    if (name.ends_with(ending)) return name + "es";
  }
  const bool consonant_y = name.size() > 1 && name.ends_with('y') &&
                           std::string_view{"aeiou"}.find(name[name.size() - 2]) == name.npos;
  return consonant_y ? name.substr(0, name.size() - 1) + "ies" : name + 's';
}

std::optional<Resource> built_in_resource(const Kind& kind) {
  // The field table has neither of these groups, whose kinds have no namespace.
  const bool apart = kind.group == "apiextensions.k8s.io" || kind.group == "apiregistration.k8s.io";
  const auto in_group = [&](const auto& known) { return known.group == kind.group; };
  if (!apart && std::ranges::none_of(api_kinds(), in_group) &&
      std::ranges::none_of(cluster_scoped_kinds(), in_group))
    return std::nullopt;
  const bool unscoped = std::ranges::any_of(cluster_scoped_kinds(), [&](const GroupKind& known) {
    return in_group(known) && known.name == kind.name;
  });
  return Resource{
      .kind = kind, .plural = conventional_plural(kind.name), .namespaced = !apart && !unscoped};
}

}  // namespace keelson::detail
