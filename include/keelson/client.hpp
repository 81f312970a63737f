#pragma once
#include <keelson/clock.hpp>
#include <keelson/discovery.hpp>
#include <keelson/http.hpp>
#include <keelson/patch.hpp>
#include <keelson/pod_streams.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson {
namespace detail {
struct ClientCore;
class WriteScope;
struct ClientAccess;
}  // namespace detail

/// A token bucket's settings.
struct Rate {
  double per_second = 0;
  std::size_t burst = 1;
};

struct ClientOptions {
  /// Owns the fields that this client writes. The cluster stores it, so choose it once.
  std::string field_manager = "keelson";
  std::string user_agent;  ///< Empty: "<field_manager>/<keelson's version>".
  std::size_t max_connections = 16;
  Duration timeout = std::chrono::seconds{30};  ///< For each call, its retries included.
  std::optional<Rate> rate;                     ///< No limit unless set.
  /// The server checks each write but stores nothing, and the change is logged as a diff.
  bool dry_run = false;
  Logger log;
  Metrics metrics;
  std::shared_ptr<Clock> clock = real_clock();
  /// Whether lists, watches and writes whose reply is `Ignored` ask for protobuf, which costs the
  /// server far less than JSON. What a program reads is the same.
  bool protobuf = true;
};

struct GetOptions {
  std::string subresource;
  std::optional<Duration> timeout;
};

struct ListOptions {
  std::string ns;              ///< Empty: every namespace.
  std::string labels;          ///< A label selector, as kubectl takes it.
  std::string fields;          ///< A field selector, likewise.
  bool metadata_only = false;  ///< An `update` of such an object keeps what was not read.
  std::size_t page_size = 500;
  std::optional<Duration> timeout;  ///< For each page.
  bool strict = false;  ///< An object that is not a `T` fails the list, and is not passed over.
};

struct WriteOptions {
  std::string subresource;
  std::string field_manager;  ///< Empty: the client's.
  bool force = true;          ///< An apply takes contested fields, as a controller should.
  bool strict = false;        ///< An unknown field is an error rather than a warning.
  bool retry = true;          ///< Wait out a 429 that carries Retry-After.
  std::optional<Duration> timeout;
};

enum class Propagation : std::uint8_t { background, foreground, orphan };

struct DeleteOptions {
  std::string uid;               ///< If set, `conflict` unless the object still has this uid.
  std::string resource_version;  ///< Likewise.
  Propagation propagation = Propagation::background;
  std::optional<std::int64_t> grace_period_seconds;
  std::optional<Duration> timeout;
};

/// What an object's "scale" subresource says.
struct ScaleReport {
  std::int32_t wanted = 0;
  std::int32_t present = 0;
  std::string selector;  ///< Of its Pods, as kubectl takes it.
};

struct AccountTokenOptions {
  std::vector<std::string> audiences{};  ///< Empty: the API server.
  std::optional<Duration> lifetime{};    ///< At least ten minutes. Unset: an hour.
  std::optional<ObjectRef> bound_to{};   ///< A Pod, Secret or Node whose deletion revokes it.
};

struct AccountToken {
  std::string token;
  WallTime expires;  ///< The server may have granted less than was asked for.
};

namespace detail {
template <class T>
Task<Result<T>> decode_reply(Task<Result<std::string>> call) {
  auto text = co_await std::move(call);
  if (!text) co_return text.error();
  co_return read_as<T>(*text);
}

/// Hears of a list's item that does not decode. If it is empty, such an item fails the list.
using PassOver = std::function<void(std::string_view item, const Error&)>;

template <class T>
Task<Result<std::vector<T>>> decode_items(Task<Result<std::vector<std::string>>> call,
                                          bool metadata_only, PassOver pass_over) {
  auto texts = co_await std::move(call);
  if (!texts) co_return texts.error();
  std::vector<T> items;
  items.reserve(texts->size());
  for (const std::string& text : *texts) {
    auto item = read_as<T>(text, metadata_only);
    if (item) {
      items.push_back(std::move(*item));
    } else if (pass_over) {
      pass_over(text, item.error());
    } else {
      co_return item.error().during("decoding item " + std::to_string(items.size()));
    }
  }
  co_return items;
}

/// How much of a write's reply is needed.
enum class ReplyPart : std::uint8_t { whole, metadata };
template <class Reply>
inline constexpr ReplyPart part_for =
    std::same_as<Reply, Ignored> ? ReplyPart::metadata : ReplyPart::whole;

/// Some struct's `view_as`.
using View = Result<Json> (*)(const Json& whole);

/// What `Client::update` was given.
struct Edit {
  Object object;
  View view = nullptr;  ///< Null for an `Object`.
  Json zeros;           ///< A struct's JSON with every plain member written out.
};
}  // namespace detail

/// Talks to the API server, and never reads from a cache. It is a cheap shared handle that any
/// thread may use, and must not outlive its executor's context.
///
/// Each call takes a typed struct, or an untyped `Object` or `Kind`. A namespaced object with no
/// namespace is in the configuration's default one. A `Reply` parameter is the type that the
/// server's answer is read as; `Ignored` saves decoding it.
///
/// Errors: the server's Status as an `Error`; `unknown_kind`; `bad_input` for a name that cannot
/// be one; those of `Transport`. Reads are retried after a broken connection, and any call after a
/// 429, within its deadline. A write whose outcome is unknown is never sent twice.
class Client {
 public:
  /// Does not connect. Errors: `bad_input`.
  [[nodiscard]] static Result<Client> create(const Executor& executor, const ClusterConfig& cluster,
                                             ClientOptions options = {});
  /// Over a transport of your own, such as a test's.
  explicit Client(std::shared_ptr<Transport> transport, ClientOptions options = {},
                  std::string default_namespace = "default");

  template <Typed T>
  [[nodiscard]] Task<Result<T>> get(Key key, GetOptions options = {}) const {
    return get<T>(kind_of<T>(), std::move(key), std::move(options));
  }
  template <class Reply = Object>
  [[nodiscard]] Task<Result<Reply>> get(Kind kind, Key key, GetOptions options = {}) const {
    return detail::decode_reply<Reply>(
        get_text(std::move(kind), std::move(key), std::move(options)));
  }

  /// A consistent list, fetched in pages. An object that cannot be decoded as the struct is left
  /// out and logged, unless the list is `strict`.
  template <Typed T>
  [[nodiscard]] Task<Result<std::vector<T>>> list(ListOptions options = {}) const {
    return list<T>(kind_of<T>(), std::move(options));
  }
  template <class Reply = Object>
  [[nodiscard]] Task<Result<std::vector<Reply>>> list(Kind kind, ListOptions options = {}) const {
    const bool metadata_only = options.metadata_only;
    detail::PassOver pass_over;
    if (!options.strict && !std::same_as<Reply, Object>) pass_over = log_undecodable(kind);
    return detail::decode_items<Reply>(list_text(std::move(kind), std::move(options)),
                                       metadata_only, std::move(pass_over));
  }

  template <class T>
  [[nodiscard]] Task<Result<T>> create(const T& object, WriteOptions options = {}) const {
    return detail::decode_reply<T>(create_text(Object{to_json(object)}, std::move(options)));
  }
  /// Posts `body` to an object's subresource: an Eviction to a Pod's "eviction", which is
  /// `disruption_budget` at once if a budget forbids it.
  template <class Reply = Object>
  [[nodiscard]] Task<Result<Reply>> post(Kind kind, Key key, Json body,
                                         WriteOptions options) const {
    return detail::decode_reply<Reply>(send_text(Method::post, std::move(kind), std::move(key),
                                                 std::move(body), std::move(options),
                                                 detail::part_for<Reply>));
  }
  /// Replaces an object's subresource with `body`: a Scale to a Deployment's "scale". A body
  /// that is an object's bare metadata is `bad_input` if it would erase the rest.
  template <class Reply = Object>
  [[nodiscard]] Task<Result<Reply>> put(Kind kind, Key key, Json body, WriteOptions options) const {
    return detail::decode_reply<Reply>(send_text(Method::put, std::move(kind), std::move(key),
                                                 std::move(body), std::move(options),
                                                 detail::part_for<Reply>));
  }

  /// Replaces the object, failing with `conflict` if its resourceVersion is stale. An `Object` is
  /// sent as it is. A struct changes only the fields it names: the rest are read and kept, and a
  /// plain member that was changed to zero, false or empty is stored so. An object that was read
  /// as metadata only changes just its metadata and what has since been set in it.
  template <class T>
  [[nodiscard]] Task<Result<T>> update(const T& object, WriteOptions options = {}) const {
    detail::Edit edit{.object = detail::to_object(object)};
    if constexpr (!std::same_as<T, Object>) {
      edit.view = &detail::view_as<T>;
      edit.zeros = detail::write_value(object, detail::Zeros::all);
    }
    return detail::decode_reply<T>(update_text(std::move(edit), std::move(options)));
  }
  template <class T>
  [[nodiscard]] Task<Result<T>> update_status(const T& object, WriteOptions options = {}) const {
    options.subresource = "status";
    return update(object, std::move(options));
  }

  /// Server-side apply: `wanted` holds all the fields this manager cares about, and no others. In
  /// a reconcile whose controller watches the kind, one that would change nothing is not sent.
  /// Errors: `bad_input` if `wanted` was read as metadata only, and applying it would withdraw or
  /// overwrite fields that were not read.
  template <class T>
  [[nodiscard]] Task<Result<T>> apply(const T& wanted, WriteOptions options = {}) const {
    return detail::decode_reply<T>(
        apply_text(detail::to_object(wanted), &detail::view_as<T>, std::move(options)));
  }
  /// Applies `wanted.status` alone. Give `wanted` a resourceVersion to guard the write.
  template <class T>
  [[nodiscard]] Task<Result<T>> apply_status(const T& wanted, WriteOptions options = {}) const {
    options.subresource = "status";
    return apply(wanted, std::move(options));
  }

  template <Typed T, class Reply = T>
  [[nodiscard]] Task<Result<Reply>> patch(Key key, Patch change, WriteOptions options = {}) const {
    return patch<Reply>(kind_of<T>(), std::move(key), std::move(change), std::move(options));
  }
  template <class Reply = Object>
  [[nodiscard]] Task<Result<Reply>> patch(Kind kind, Key key, Patch change,
                                          WriteOptions options = {}) const {
    return detail::decode_reply<Reply>(patch_text(std::move(kind), std::move(key),
                                                  std::move(change), std::move(options),
                                                  detail::part_for<Reply>));
  }

  /// Starts deletion; finalizers may keep the object for a while. Errors include `not_found`.
  template <Typed T>
  [[nodiscard]] Task<Result<void>> remove(Key key, DeleteOptions options = {}) const {
    return remove(kind_of<T>(), std::move(key), std::move(options));
  }
  [[nodiscard]] Task<Result<void>> remove(Kind kind, Key key, DeleteOptions options = {}) const;
  /// Deletes exactly this object, and not a later one of the same name.
  [[nodiscard]] Task<Result<void>> remove(ObjectRef object, DeleteOptions options = {}) const;
  /// Deletes all that `which` selects. For a namespaced kind it must name a namespace.
  [[nodiscard]] Task<Result<void>> remove_all(Kind kind, ListOptions which,
                                              DeleteOptions options = {}) const;

  /// Deletes a Pod if its PodDisruptionBudget allows. Errors include `disruption_budget`, at once.
  [[nodiscard]] Task<Result<void>> evict(Key pod, DeleteOptions options = {}) const;

  /// Reads the replicas of any kind that has a "scale" subresource.
  template <Typed T>
  [[nodiscard]] Task<Result<ScaleReport>> get_scale(Key key) const {
    return get_scale(kind_of<T>(), std::move(key));
  }
  [[nodiscard]] Task<Result<ScaleReport>> get_scale(Kind kind, Key key) const;
  /// Sets them, by a patch.
  template <Typed T>
  [[nodiscard]] Task<Result<ScaleReport>> scale(Key key, std::int32_t replicas) const {
    return scale(kind_of<T>(), std::move(key), replicas);
  }
  [[nodiscard]] Task<Result<ScaleReport>> scale(Kind kind, Key key, std::int32_t replicas) const;

  /// A token of a ServiceAccount. Nothing is stored, so a dry run gets one too.
  [[nodiscard]] Task<Result<AccountToken>> create_token(Key account,
                                                        AccountTokenOptions options = {}) const;

  /// A container's log so far, up to `limits::reply_bytes`.
  [[nodiscard]] Task<Result<std::string>> logs(Key pod, PodLogOptions options = {}) const;
  [[nodiscard]] Task<Result<PodLogStream>> follow_logs(Key pod, PodLogOptions options = {}) const;

  /// \name Into a Pod
  /// These count as writes, so they obey the lease. In a dry run each is logged and nothing is
  /// started: it ends at once, with no output and exit code 0.
  /// @{

  /// Runs a command to its end. No shell is involved. A timeout does not end the process.
  [[nodiscard]] Task<Result<PodExecResult>> exec(Key pod, std::vector<std::string> command,
                                                 PodExecOptions options = {}) const;
  [[nodiscard]] Task<Result<PodSession>> start_exec(Key pod, std::vector<std::string> command,
                                                    PodSessionOptions options = {}) const;
  /// To the container's main process.
  [[nodiscard]] Task<Result<PodSession>> attach(Key pod, PodSessionOptions options = {}) const;
  [[nodiscard]] Task<Result<PodPort>> port_forward(Key pod, std::uint16_t port) const;
  /// @}

  /// How the cluster serves a kind. Answers are remembered; a miss asks again, at most twice a
  /// second, so a new CRD is found. A group that fails to answer is an error, not `unknown_kind`.
  [[nodiscard]] Task<Result<Ref<Resource>>> resolve(Kind kind) const;
  /// The same from kubectl's spellings: "po", "Pod", "deployments.apps", "deployments.v1.apps".
  [[nodiscard]] Task<Result<Ref<Resource>>> resolve_name(std::string spelling) const;

  /// Any other request, such as GET /version, and the body of its successful reply. All but GET
  /// and HEAD count as writes, and are not sent in a dry run.
  [[nodiscard]] Task<Result<std::string>> request(HttpRequest raw) const;

  [[nodiscard]] const std::string& default_namespace() const;

 private:
  friend struct detail::ClientAccess;
  using Text = Task<Result<std::string>>;
  Client() = default;

  [[nodiscard]] Text get_text(Kind kind, Key key, GetOptions options) const;
  [[nodiscard]] Task<Result<std::vector<std::string>>> list_text(Kind kind,
                                                                 ListOptions options) const;
  [[nodiscard]] detail::PassOver log_undecodable(const Kind& kind) const;
  [[nodiscard]] Text create_text(Object object, WriteOptions options) const;
  [[nodiscard]] Text send_text(Method method, Kind kind, Key key, Json body, WriteOptions options,
                               detail::ReplyPart reply) const;
  [[nodiscard]] Text update_text(detail::Edit edit, WriteOptions options) const;
  [[nodiscard]] Text apply_text(Object wanted, detail::View view, WriteOptions options) const;
  [[nodiscard]] Text patch_text(Kind kind, Key key, Patch change, WriteOptions options,
                                detail::ReplyPart reply) const;

  std::shared_ptr<detail::ClientCore> core_;
  std::shared_ptr<detail::WriteScope> scope_;
};

/// The `Error` that an unsuccessful response stands for, whether or not its body is a Status.
[[nodiscard]] Error error_from(const HttpResponse& response);

}  // namespace keelson
