#include <keelson/finalizer.hpp>

#include <algorithm>
#include <vector>

namespace keelson {

bool has_finalizer(const ObjectMeta& object, std::string_view name) {
  return std::ranges::find(object.finalizers, name) != object.finalizers.end();
}

namespace detail {

Task<Result<std::optional<Object>>> set_finalizer(Client client, Kind kind,
                                                  Result<ObjectMeta> object, std::string name,
                                                  bool present) {
  const std::string doing = (present ? "adding finalizer " : "removing finalizer ") + name;
  if (!object) co_return object.error().during(doing);
  if (has_finalizer(*object, name) == present) co_return std::optional<Object>{};
  // A merge patch replaces the whole list, so without the guard it could drop another's entry.
  if (object->resource_version.empty()) {
    co_return Error{Errc::bad_input, "the object has no resourceVersion"}.during(doing);
  }
  if (present && object->deletion_timestamp) {
    co_return Error{Errc::conflict, "the object is being deleted"}.during(doing);
  }

  std::erase(object->finalizers, name);
  if (present) object->finalizers.push_back(name);
  JsonObject body;
  body["metadata"].emplace_object()["finalizers"] = to_json(object->finalizers);
  auto patched =
      co_await client.patch(std::move(kind), object->key(),
                            Patch::merge(std::move(body)).if_version(object->resource_version));
  if (!patched) co_return patched.error().during(doing);
  co_return std::optional<Object>{std::move(*patched)};
}

Result<Next> after_finalizer_error(const Error& error) {
  if (error.code == Errc::conflict) return Next::retry();
  if (error.code == Errc::not_found) return Next::idle();
  return error;
}

}  // namespace detail
}  // namespace keelson
