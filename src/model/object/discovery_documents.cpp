#include "model/object/discovery_documents.hpp"

#include <keelson/text.hpp>

#include <boost/algorithm/string/split.hpp>

#include <algorithm>

namespace keelson {

bool Resource::has_subresource(std::string_view name) const {
  return std::ranges::find(subresources, name) != subresources.end();
}

namespace detail {
namespace {

std::span<const Json> list_at(const Json& root, std::string_view pointer) {
  const Json* found = find_at(root, pointer);
  if (found == nullptr || !found->is_array()) return {};
  return {found->get_array().data(), found->get_array().size()};
}

std::vector<std::string> strings_at(const Json& root, std::string_view pointer,
                                    std::string_view member = "") {
  std::vector<std::string> strings;
  for (const Json& element : list_at(root, pointer))
    strings.emplace_back(string_at(element, member));
  return strings;
}

/// `qualifier` is empty, or a group, or "version.group".
bool is_qualified_by(const Kind& kind, std::string_view qualifier, bool allow_prefix) {
  return qualifier.empty() || qualifier == kind.group ||
         qualifier == kind.version + '.' + kind.group ||
         (allow_prefix && kind.group.starts_with(qualifier));
}

}  // namespace

std::vector<Resource> resources_in(const Json& list) {
  std::vector<Resource> resources;
  for (const Json& item : list_at(list, "/resources")) {
    const std::string_view plural = string_at(item, "/name");
    if (plural.find('/') != std::string_view::npos) continue;
    const Json* namespaced = find_at(item, "/namespaced");
    resources.push_back({.kind = {string_at(list, "/groupVersion"), string_at(item, "/kind")},
                         .plural = std::string{plural},
                         .singular = std::string{string_at(item, "/singularName")},
                         .short_names = strings_at(item, "/shortNames"),
                         .verbs = strings_at(item, "/verbs"),
                         .namespaced = namespaced != nullptr && *namespaced == true});
  }
  for (const std::string& path : strings_at(list, "/resources", "/name")) {
    const std::size_t slash = path.find('/');
    if (slash == std::string::npos) continue;
    const auto parent = std::ranges::find(resources, path.substr(0, slash), &Resource::plural);
    if (parent != resources.end()) parent->subresources.push_back(path.substr(slash + 1));
  }
  return resources;
}

std::vector<std::string> api_versions_in(const Json& document) {
  if (string_at(document, "/kind") == "APIVersions") return strings_at(document, "/versions");
  auto versions = strings_at(document, "/versions", "/groupVersion");
  const auto preferred =
      std::ranges::find(versions, string_at(document, "/preferredVersion/groupVersion"));
  if (preferred != versions.end()) std::rotate(versions.begin(), preferred, preferred + 1);
  for (const Json& group : list_at(document, "/groups")) {
    std::ranges::move(api_versions_in(group), std::back_inserter(versions));
  }
  return versions;
}

bool has_open_version(const Kind& kind) {
  return kind.version.find_first_of("*,") != std::string::npos;
}

std::vector<std::string> version_choices(const Kind& kind) {
  std::vector<std::string> choices;
  boost::algorithm::split(choices, kind.version, [](char letter) { return letter == ','; });
  return choices;
}

void add_aggregated(const Json& list, Served& served) {
  for (const Json& group : list_at(list, "/items")) {
    for (const Json& version : list_at(group, "/versions")) {
      Kind kind;
      kind.group = string_at(group, "/metadata/name");
      kind.version = string_at(version, "/version");
      if (string_at(version, "/freshness") == "Stale") served.silent.push_back(kind.api_version());
      for (const Json& item : list_at(version, "/resources")) {
        kind.name = string_at(item, "/responseKind/kind");
        if (kind.name.empty()) continue;
        served.resources.push_back(
            {.kind = kind,
             .plural = std::string{string_at(item, "/resource")},
             .singular = std::string{string_at(item, "/singularResource")},
             .short_names = strings_at(item, "/shortNames"),
             .subresources = strings_at(item, "/subresources", "/subresource"),
             .verbs = strings_at(item, "/verbs"),
             .namespaced = string_at(item, "/scope") == "Namespaced"});
      }
    }
  }
}

const Resource* find_spelled(std::span<const Resource> resources, std::string_view spelling) {
  const std::string lower = lower_case(spelling);
  const std::size_t dot = lower.find('.');
  const std::string name = lower.substr(0, dot);
  const std::string qualifier = dot == std::string::npos ? "" : lower.substr(dot + 1);
  // A real name beats a short one, and a whole group beats the start of one.
  for (const bool allow_prefix : {false, true}) {
    for (const bool allow_short : {false, true}) {
      const auto found = std::ranges::find_if(resources, [&](const Resource& one) {
        const bool named = one.plural == name || one.singular == name ||
                           lower_case(one.kind.name) == name ||
                           (allow_short && std::ranges::count(one.short_names, name) > 0);
        return named && !name.empty() && is_qualified_by(one.kind, qualifier, allow_prefix);
      });
      if (found != resources.end()) return &*found;
    }
  }
  return nullptr;
}

}  // namespace detail
}  // namespace keelson
