#pragma once
#include <keelson/object.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keelson {

/// A document, or an item of a List, that has a kind.
struct Manifest {
  Object object;
  std::string origin;  ///< "app.yaml:12 (document 2)".
};

struct Manifests {
  std::vector<Manifest> items;
  std::vector<std::string> notes;  ///< What was passed over, where, and why.
};

/// Reads YAML or JSON as kubectl does, and unwraps Lists. Errors: `bad_input`, with the place;
/// that includes a document with a `metadata.name` and an `apiVersion`, but no `kind`.
[[nodiscard]] Result<Manifests> parse_manifests(std::string_view text, std::string_view source);

/// The same from files, "-" for standard input, and directories, where every *.yaml, *.yml and
/// *.json is read in order of name: at any depth, if `recursive`. This blocks.
[[nodiscard]] Result<Manifests> read_manifests(const std::vector<std::filesystem::path>& paths,
                                               bool recursive = true);

/// Chooses among the objects of a kind. With no selector, it chooses all.
struct StatusSelector {
  std::string labels;  ///< A label selector, as kubectl takes it.
  std::string fields;  ///< A field selector, likewise.
  bool all_namespaces = false;
  auto operator<=>(const StatusSelector&) const = default;
};

/// An object to look for in a cluster, at whichever version the cluster prefers.
struct StatusTarget {
  Kind kind;
  Key key;             ///< With no namespace, it is in the default one if its kind has namespaces.
  std::string origin;  ///< For error messages.
  /// What to assume until the cluster serves the kind.
  bool cluster_scoped = false;
  Ref<Json> manifest;  ///< What named it, if a manifest did.
  /// In place of `key.name`: there is a row for each match, or one with no name if there is none.
  std::optional<StatusSelector> selector;
};

struct StatusTargets {
  std::vector<StatusTarget> items;
  std::vector<std::string> notes;  ///< What was passed over, where, and why.
};

/// The objects that applying `manifests` would make: not those that lack a name,
/// nor kustomize's own files, nor those annotated config.kubernetes.io/local-config.
///
/// Errors: `bad_input` for a name, namespace or apiVersion that cannot be one, and for a kind and a
/// name with no apiVersion.
[[nodiscard]] Result<StatusTargets> targets_of(const std::vector<Manifest>& manifests);

}  // namespace keelson
