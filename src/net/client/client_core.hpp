#pragma once
#include <keelson/entry.hpp>
#include "model/entry/wire_format.hpp"
#include "net/client/discovery.hpp"
#include "net/client/json_fallback.hpp"
#include "net/client/url.hpp"

#include <functional>

namespace keelson::detail {

/// What the copies of a `Client` share. It does not change once it is made.
struct ClientCore {
  ApiChannel channel;
  std::shared_ptr<Discovery> discovery;
  ClientOptions options;
  std::string default_namespace;
  std::shared_ptr<JsonFallback> fallback = std::make_shared<JsonFallback>();

  /// What a list or a watch of the kind is to offer.
  [[nodiscard]] WireFormat wire_format(const Kind& kind, bool metadata_only) const {
    return {kind, metadata_only, options.protobuf && !fallback->has(kind)};
  }

  /// Resolves the kind, and fills in or drops the namespace to suit its scope.
  [[nodiscard]] Task<Result<Target>> locate(Kind kind, Key key, std::string subresource) const;

  /// Says what was being done. A URL that is no longer served is forgotten, and is `unknown_kind`.
  [[nodiscard]] Error explain(Error error, std::string_view verb, const Target& target) const;

  [[nodiscard]] Task<Result<std::string>> get(Target target, Duration timeout) const;

  /// One consistent list, each item handed over as it arrives. Gives the list's resourceVersion.
  /// After an error, `expired` and `fell_back` included, the items so far must be dropped.
  /// `page_size` 0 is unpaged; `first_page_only` stops early.
  [[nodiscard]] Task<Result<std::string>> list(Ref<Resource> resource, ListOptions which,
                                               std::function<void(Frame)> item,
                                               bool first_page_only = false,
                                               NamespaceFilter wanted = {}) const;
};

enum class WriteKind : std::uint8_t { change, removal, removal_of_many };

/// What a reconcile adds to the one path that all writes take.
class WriteScope {
 public:
  WriteScope() = default;
  WriteScope(const WriteScope&) = delete;
  WriteScope& operator=(const WriteScope&) = delete;
  virtual ~WriteScope() = default;

  /// Whether a write may start at this instant.
  [[nodiscard]] virtual Result<void> admit() const = 0;
  /// Has the transport ask that at the last moment. The scope must outlive the request.
  void guard(HttpRequest& request) const;
  /// Hears how every write ended.
  virtual void wrote(const Target& target, WriteKind kind, const Result<std::string>& reply) = 0;

  /// The whole object, if a cache holds it at exactly this version.
  [[nodiscard]] virtual Ref<Entry> cached_at(const Target& target, std::string_view version) = 0;
  /// The field manager for an apply whose caller named none.
  [[nodiscard]] virtual std::string applier(const Target& target, const Json& wanted) = 0;
  /// The object's JSON, if applying `*wanted` is certain to change nothing.
  [[nodiscard]] virtual Task<std::optional<std::string>> idle_apply(const Target* target,
                                                                    const Json* wanted,
                                                                    std::string field_manager) = 0;
  virtual void applied(const Target& target, const Json& wanted, std::string_view field_manager,
                       std::string_view reply) = 0;
};

/// The runtime's way into a `Client`.
struct ClientAccess {
  [[nodiscard]] static const std::shared_ptr<ClientCore>& core(const Client& client) {
    return client.core_;
  }
  [[nodiscard]] static Client scoped(Client client, std::shared_ptr<WriteScope> scope) {
    client.scope_ = std::move(scope);
    return client;
  }
  /// A client with its own connections and options, that shares credentials and discovery.
  [[nodiscard]] static Client fork(const Client& client, ClientOptions options);
};

[[nodiscard]] TransportOptions transport_options(const ClientOptions& options);

}  // namespace keelson::detail
