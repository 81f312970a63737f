#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace keelson {

enum class PatchType : std::uint8_t {
  merge,      ///< RFC 7386: null deletes a member, and lists are replaced whole.
  json,       ///< RFC 6902: a list of operations.
  strategic,  ///< Built-in kinds only.
  apply,      ///< Server-side apply; `Client::apply` is the easier way.
};

/// A change to one object.
struct Patch {
  PatchType type = PatchType::merge;
  Json body;
  std::optional<Error> flaw;  ///< If set, a client gives this error and sends nothing.

  [[nodiscard]] static Patch merge(Json body);
  [[nodiscard]] static Patch json(JsonArray operations);
  [[nodiscard]] static Patch strategic(Json body);
  [[nodiscard]] static Patch apply(Json body);
  /// Sets these and leaves the others alone.
  [[nodiscard]] static Patch labels(const Labels& labels);
  [[nodiscard]] static Patch annotations(const Annotations& annotations);

  /// The same patch, refused with `conflict` unless the object is still at this version. An empty
  /// version would guard nothing, so the patch is then refused with `bad_input`.
  [[nodiscard]] Patch if_version(std::string_view resource_version) const;
};

/// The RFC 6902 operations that turn `before` into `after`.
[[nodiscard]] JsonArray diff_operations(const Json& before, const Json& after);

/// Applies an RFC 7386 merge patch to `target`.
void merge_into(Json& target, const Json& patch);

/// Carries an edit made through a partial view over to the whole object. `before` and `after` are
/// the view's JSON around the edit; whatever the view does not name survives in `whole`, inside
/// list elements too.
void carry_edit(Json& whole, const Json& before, const Json& after);

namespace detail {
/// The same, but a member that the edit took out of the view becomes what `zeros` has for it, if
/// anything. `zeros` is `after` with its plain members written out.
void carry_edit(Json& whole, const Json& before, const Json& after, const Json& zeros);
}  // namespace detail

}  // namespace keelson
