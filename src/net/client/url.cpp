#include "net/client/url.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

namespace keelson::detail {
namespace {

Result<void> add_segment(std::string& path, std::string_view what, std::string_view segment) {
  if (auto checked = check_segment(what, segment); !checked) return checked;
  path.append(1, '/').append(escape_url(segment));
  return {};
}

Result<std::string> plural_path(const Resource& resource, std::string_view ns) {
  std::string path = group_version_path(resource.kind);
  if (resource.namespaced && !ns.empty()) {
    path += "/namespaces";
    if (auto added = add_segment(path, "namespace", ns); !added) return added.error();
  }
  if (auto added = add_segment(path, "resource", resource.plural); !added) return added.error();
  return path;
}

}  // namespace

std::string Target::text() const {
  std::string words = resource->kind.name;
  if (!key.name.empty()) {
    words += ' ' + key.text();
  } else if (!key.ns.empty()) {
    words += " in " + key.ns;
  }
  return subresource.empty() ? words : fmt::format("{} ({})", words, subresource);
}

Result<void> check_segment(std::string_view what, std::string_view segment) {
  if (segment.empty()) return Error{Errc::bad_input, fmt::format("the {} is empty", what)};
  if (segment == "." || segment == ".." || segment.find_first_of("/%") != std::string_view::npos) {
    return Error{
        Errc::bad_input,
        fmt::format(R"(the {} "{}" may not be "." or "..", or hold "/" or "%")", what, segment)};
  }
  return {};
}

std::string group_version_path(const Kind& kind) {
  if (kind.group.empty()) return "/api/" + escape_url(kind.version);
  return "/apis/" + escape_url(kind.group) + '/' + escape_url(kind.version);
}

Result<std::string> object_path(const Target& target) {
  auto path = plural_path(*target.resource, target.key.ns);
  if (!path) return path;
  if (auto added = add_segment(*path, "name", target.key.name); !added) return added.error();
  if (target.subresource.empty()) return path;
  if (auto added = add_segment(*path, "subresource", target.subresource); !added)
    return added.error();
  return path;
}

Result<std::string> collection_path(const Resource& resource, const ListOptions& which) {
  auto path = plural_path(resource, which.ns);
  if (!path) return path;
  add_parameter(*path, "labelSelector", which.labels);
  add_parameter(*path, "fieldSelector", which.fields);
  return path;
}

void add_parameter(std::string& path, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  path += path.find('?') == std::string::npos ? '?' : '&';
  path.append(name).append(1, '=').append(escape_url(value));
}

}  // namespace keelson::detail
