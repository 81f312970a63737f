#pragma once
#include <keelson/client.hpp>
#include <keelson/http_server.hpp>
#include <keelson/rbac.hpp>
#include <keelson/selector.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace keelson {

class Manager;

enum class AdmissionOperation : std::uint8_t { create, update, delete_, connect };

/// Who asked the API server for a change.
struct AdmissionUser {
  std::string username;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};
BOOST_DESCRIBE_STRUCT(AdmissionUser, (), (username, uid, groups, extra))

/// What is being asked, apart from the objects.
struct AdmissionRequest {
  std::string uid;
  AdmissionOperation operation = AdmissionOperation::create;
  Kind kind;
  Key key;  ///< On create, the name is empty if the server has yet to generate it.
  std::string resource;
  std::string subresource;
  AdmissionUser user;
  bool dry_run = false;          ///< If so, the webhook must have no side effects.
  std::optional<Client> client;  ///< Set under a manager.
};

template <class T = Object>
struct Admission : AdmissionRequest {
  T object;                     ///< As it would be stored; on delete, the one being deleted.
  std::optional<T> old_object;  ///< Set on update.
};

struct AdmissionVerdict {
  bool allowed = true;
  std::string message;  ///< Why not, for the user.
  int code = 403;       ///< The HTTP status that the user gets if it is not allowed.
  std::vector<std::string> warnings;

  [[nodiscard]] static AdmissionVerdict allow();
  [[nodiscard]] static AdmissionVerdict deny(std::string why, int status = 403);
  /// A copy that also shows the user a warning.
  [[nodiscard]] AdmissionVerdict warn(std::string warning) const;
};

struct WebhookOptions {
  std::string listen = "127.0.0.1:9443";  ///< In a Pod: ":9443".
  /// Files are read again as they rotate: see `HttpServerOptions`.
  Material certificate;
  Material key;
  Material client_authority;  ///< If set, callers must show a certificate that it signed.
};

/// When the API server is to call a hook, for the configuration that an `Operator` prints.
struct WebhookRegistration {
  std::vector<AdmissionOperation> operations{AdmissionOperation::create,
                                             AdmissionOperation::update};
  Kind kind{};  ///< Needed only if the hook's type names none, as `Object` does not.
  std::string subresource{};
  bool ignore_failure = false;  ///< Whether a request goes ahead while the hook cannot be reached.
  Duration timeout = std::chrono::seconds{10};  ///< From 1 to 30 s.
  LabelSelector namespaces{};
  LabelSelector objects{};
};

namespace detail {
struct WebhookAccess;

/// Judges a request. `object` is as it was received; a mutating hook edits it.
using Hook = std::function<Task<Result<AdmissionVerdict>>(const AdmissionRequest& request,
                                                          Json& object, const Json& old_object)>;

/// The answer to a request whose `object` does not decode, or nothing if the hook is to judge the
/// part that does. `view` is the hook's struct.
[[nodiscard]] std::optional<AdmissionVerdict> verdict_on_unreadable(const AdmissionRequest& request,
                                                                    const Json& object,
                                                                    const Json& old_object,
                                                                    const Error& error, View view);
/// Tells the user that the hook did not see all of the object.
void warn_of_unreadable(AdmissionVerdict& verdict, const Error& error);
/// Carries over the edits of metadata alone: any other might overwrite what could not be read.
void carry_metadata_edit(Json& whole, const Json& before, const Json& after);

template <class T, bool Mutates, class Judge>
Task<Result<AdmissionVerdict>> run_hook(const Judge* judge, const AdmissionRequest* request,
                                        Json* whole, const Json* old_whole) {
  Admission<T> admission{*request, T{}, std::nullopt};
  const Result<void> read = Codec<T>::decode(*whole, admission.object);
  if (!read) {
    auto given = verdict_on_unreadable(*request, *whole, *old_whole, read.error(), &view_as<T>);
    if (given) co_return std::move(*given);
  }
  const Result<void> old_read = Codec<std::optional<T>>::decode(*old_whole, admission.old_object);

  constexpr bool partial_edit = Mutates && !std::same_as<T, Object>;
  const Json before = partial_edit ? to_json(admission.object) : Json();
  std::conditional_t<Mutates, Admission<T>&, const Admission<T>&> argument = admission;
  Result<AdmissionVerdict> verdict;
  if constexpr (std::is_convertible_v<decltype((*judge)(argument)), Result<AdmissionVerdict>>) {
    verdict = (*judge)(argument);
  } else {
    verdict = co_await (*judge)(argument);
  }
  if constexpr (partial_edit) {
    const Json after = to_json(admission.object);
    if (read) {
      carry_edit(*whole, before, after, write_value(admission.object, Zeros::numbers_and_bools));
    } else {
      carry_metadata_edit(*whole, before, after);
    }
  } else if constexpr (Mutates) {
    *whole = std::move(admission.object.json);
  }
  if (verdict && !(read && old_read))
    warn_of_unreadable(*verdict, (read ? old_read : read).error());
  co_return verdict;
}
}  // namespace detail

/// Validating and mutating admission webhooks, by URL path.
///
///     Webhooks{}
///         .validate<Pod>("/pods", [](const Admission<Pod>& admission) {
///           return admission.object.metadata.label("team") ? AdmissionVerdict::allow()
///                                                          : AdmissionVerdict::deny("no team");
///         })
///         .add_to(manager, {.certificate = {"tls.crt"}, .key = {"tls.key"}});
///
/// A hook returns an `AdmissionVerdict`, a `Result` of one, or a `Task` of that `Result`. Calls
/// overlap on several threads, and one that outlasts the API server's timeout is cancelled. An
/// error or exception denies the request with 500; a write of something that is not a `T`, with
/// 400. A stored object that is not a `T` can still be mended, finalized and deleted: the hook sees
/// the members that decode, and the user gets a warning.
class Webhooks {
 public:
  /// `judge` takes a `const Admission<T>&`. Throws `std::invalid_argument` for a path that is
  /// taken or does not start with a slash.
  template <class T = Object, class Judge>
  Webhooks& validate(std::string path, Judge judge, WebhookRegistration when = {}) {
    return add<T, false>(std::move(path), std::move(judge), std::move(when));
  }

  /// `edit` takes an `Admission<T>&` and changes its `object`. Only those changes become the patch,
  /// so fields that `T` does not name survive. It may be called again on its own result.
  template <class T = Object, class Edit>
  Webhooks& mutate(std::string path, Edit edit, WebhookRegistration when = {}) {
    return add<T, true>(std::move(path), std::move(edit), std::move(when));
  }

  /// Serves the hooks added so far in every replica, leader or not, with the manager's log and
  /// metrics and a readiness check. A bad address or certificate fails `Manager::run`.
  void add_to(Manager& manager, WebhookOptions options) const;

  /// The hooks added so far, for an `HttpServer` of your own or for a test to call.
  [[nodiscard]] HttpHandler handler(const Logger& log = {}, const Metrics& metrics = {},
                                    const std::optional<Client>& client = {}) const;

 private:
  friend struct detail::WebhookAccess;
  struct Route {
    detail::Hook hook;
    bool mutates = false;
    WebhookRegistration when;
    Resource stated;
  };

  template <class T, bool Mutates, class Judge>
  Webhooks& add(std::string path, Judge judge, WebhookRegistration when) {
    auto hook = [judge = std::move(judge)](const AdmissionRequest& request, Json& object,
                                           const Json& old_object) {
      return detail::run_hook<T, Mutates>(&judge, &request, &object, &old_object);
    };
    Resource stated;
    if constexpr (Typed<T>) stated = detail::stated_resource<T>();
    if (when.kind == Kind{}) when.kind = stated.kind;
    return add_route(std::move(path),
                     {std::move(hook), Mutates, std::move(when), std::move(stated)});
  }
  Webhooks& add_route(std::string path, Route route);

  std::map<std::string, Route> routes_;
};

}  // namespace keelson
