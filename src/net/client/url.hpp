#pragma once
#include <keelson/client.hpp>

#include <string>
#include <string_view>

namespace keelson::detail {

/// One object, or with no name a collection.
struct Target {
  Ref<Resource> resource;
  Key key;
  std::string subresource;

  /// "ConfigMap ns/name", for messages.
  [[nodiscard]] std::string text() const;
};

/// Errors: `bad_input` for a name that would address something else, such as "" or "..".
[[nodiscard]] Result<void> check_segment(std::string_view what, std::string_view segment);

[[nodiscard]] std::string group_version_path(const Kind& kind);
/// Errors: those of `check_segment`. An empty name is refused: it would mean the whole collection.
[[nodiscard]] Result<std::string> object_path(const Target& target);
/// With the options' selectors as its query.
[[nodiscard]] Result<std::string> collection_path(const Resource& resource,
                                                  const ListOptions& which);

/// Appends an escaped query parameter, unless `value` is empty.
void add_parameter(std::string& path, std::string_view name, std::string_view value);

}  // namespace keelson::detail
