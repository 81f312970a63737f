#pragma once
#include <keelson/detail/shape.hpp>

namespace keelson {
namespace detail {
void merge_by_shape(const Shape& shape, Json& base, const Json& overrides);
}  // namespace detail

/// `base` with all that is set in `overrides`, as `kubectl patch` merges them: for a user's changes
/// to the Pod template that an operator makes.
///
/// Structs and maps merge member by member. Built-in lists merge by their keys, such as containers
/// and variables by name, with new elements first; any other list is replaced. Of alternatives that
/// exclude each other, such as a volume's sources, a probe's actions, or a variable's `value` and
/// `valueFrom`, the override's takes the place of the base's. Nothing else is ever removed, and a
/// plain member that is zero, false or empty overrides nothing.
template <detail::Described T>
[[nodiscard]] T strategic_merge(const T& base, const std::type_identity_t<T>& overrides) {
  Json merged = to_json(base);
  detail::merge_by_shape(detail::shape_of<T>(), merged, to_json(overrides));
  const detail::Origin* origin = detail::origin_in(base);
  return detail::with_origin(from_json<T>(merged), origin != nullptr ? *origin : detail::Origin{})
      .value();
}

}  // namespace keelson
