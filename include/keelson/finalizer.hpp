#pragma once
#include <keelson/controller.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

/// \file
/// Finalizers, which hold up an object's deletion until its controller has cleaned up. Each write
/// here touches `metadata.finalizers` alone, and only if the object is still at the version read.
/// `T` is a typed struct or `Object`.

namespace keelson {

[[nodiscard]] bool has_finalizer(const ObjectMeta& object, std::string_view name);

namespace detail {
/// Gives the patched object, or nothing if it needed no patch.
[[nodiscard]] Task<Result<std::optional<Object>>> set_finalizer(Client client, Kind kind,
                                                                Result<ObjectMeta> object,
                                                                std::string name, bool present);
/// A lost race is no failure, and an object that has gone needs nothing.
[[nodiscard]] Result<Next> after_finalizer_error(const Error& error);

inline Result<ObjectMeta> metadata_of(const Object& object) { return object.metadata(); }
template <Typed T>
Result<ObjectMeta> metadata_of(const T& object) {
  return object.metadata;
}
}  // namespace detail

/// Puts the finalizer on if it is missing, and gives the object as it then stands.
///
/// Errors: `conflict` if the object has changed, or is being deleted without the finalizer;
/// `bad_input` if it has no resourceVersion; those of `Client`.
template <class T>
[[nodiscard]] Task<Result<Ref<T>>> add_finalizer(Client client, Ref<T> object, std::string name) {
  const auto patched = co_await detail::set_finalizer(
      std::move(client), ref_of(*object).kind, detail::metadata_of(*object), std::move(name), true);
  if (!patched) co_return patched.error();
  if (!*patched) co_return object;
  auto fresh = (*patched)->template as<T>();
  if (!fresh) co_return fresh.error();
  co_return std::make_shared<const T>(std::move(*fresh));
}

/// Takes the finalizer off if it is there. An object that has gone is a success.
///
/// Errors: `conflict` if the object has changed; `bad_input` as above; those of `Client`.
template <class T>
[[nodiscard]] Task<Result<void>> remove_finalizer(Client client, Ref<T> object, std::string name) {
  const auto patched =
      co_await detail::set_finalizer(std::move(client), ref_of(*object).kind,
                                     detail::metadata_of(*object), std::move(name), false);
  if (!patched && !patched.is(Errc::not_found)) co_return patched.error();
  co_return Result<void>{};
}

/// A reconciler that stores the finalizer before `apply` first runs, calls `clean_up` instead once
/// the object is being deleted, and takes the finalizer off when that returns `Next::idle()`. Any
/// other `Next` means that the clean-up is still under way. It may be called again after it has
/// succeeded, so make it safe to repeat.
///
///     manager.control<Bucket>("buckets")
///         .reconcile(with_finalizer<Bucket>("example.com/bucket", provision, release));
template <class T>
class Finalizing {
 public:
  using Step = std::function<Task<Result<Next>>(Ref<T>, Context)>;

  Finalizing(std::string name, Step apply, Step clean_up)
      : name_(std::move(name)), apply_(std::move(apply)), clean_up_(std::move(clean_up)) {}

  Task<Result<Next>> operator()(Ref<T> object, Context context) const {
    const auto metadata = detail::metadata_of(*object);
    if (!metadata) co_return metadata.error().permanent();
    if (!metadata->deletion_timestamp) {
      auto guarded = co_await add_finalizer(context.client(), std::move(object), name_);
      if (!guarded) co_return detail::after_finalizer_error(guarded.error());
      co_return co_await apply_(std::move(*guarded), std::move(context));
    }
    if (!has_finalizer(*metadata, name_)) co_return Next::idle();
    auto cleaned = co_await clean_up_(object, context);
    if (!cleaned || *cleaned != Next::idle()) co_return cleaned;
    const auto released = co_await remove_finalizer(context.client(), std::move(object), name_);
    if (!released) co_return detail::after_finalizer_error(released.error());
    co_return Next::idle();
  }

 private:
  std::string name_;
  Step apply_;
  Step clean_up_;
};

template <class T>
[[nodiscard]] Finalizing<T> with_finalizer(std::string name, typename Finalizing<T>::Step apply,
                                           typename Finalizing<T>::Step clean_up) {
  return {std::move(name), std::move(apply), std::move(clean_up)};
}

}  // namespace keelson
