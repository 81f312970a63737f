#include "net/client/client_core.hpp"

#include <keelson/detail/time_slice.hpp>
#include <keelson/version.hpp>
#include "net/async/coroutine.hpp"
#include "net/client/status.hpp"

#include <fmt/format.h>

namespace keelson {
namespace detail {
namespace {

std::optional<RateLimiter> limiter_for(const ClientOptions& options) {
  if (!options.rate) return std::nullopt;
  return RateLimiter{options.rate->per_second, options.rate->burst, options.clock};
}

Task<Result<ListPage>> read_page(HttpStream* stream, PageFramer* framer,
                                 const std::function<void(Frame)>* item) {
  // A list of some namespaces is usually one of a gained shard, beside the work of the others.
  const bool in_background = framer->wanted != nullptr;
  for (TimeSlice slice = in_background ? TimeSlice::in_background() : TimeSlice{};;) {
    const auto chunk = co_await stream->read();
    if (!chunk) co_return chunk.error();
    if (chunk->empty()) co_return framer->finish();
    framer->feed(*chunk);
    while (const auto frame = framer->next()) {
      (*item)(*frame);
      if (!slice.spent()) continue;
      auto pause = in_background ? give_way() : yield();
      if (auto resumed = co_await std::move(pause); !resumed) co_return resumed.error();
      slice.restart();
    }
    if (framer->fault) co_return *framer->fault;
  }
}

}  // namespace

Task<Result<Target>> ClientCore::locate(Kind kind, Key key, std::string subresource) const {
  Ref<Resource> resource = discovery->known(kind);
  if (!resource) {
    auto resolved = co_await discovery->resolve(&channel, std::move(kind));
    if (!resolved) co_return resolved.error();
    resource = std::move(*resolved);
  }
  if (!resource->namespaced) {
    key.ns.clear();
  } else if (key.ns.empty()) {
    key.ns = default_namespace;
  }
  co_return Target{std::move(resource), std::move(key), std::move(subresource)};
}

Error ClientCore::explain(Error error, std::string_view verb, const Target& target) const {
  if (is_unserved_path(error)) {
    discovery->forget(target.resource->kind);
    error.code = Errc::unknown_kind;
  }
  return error.during(fmt::format("{} {}", verb, target.text()));
}

Task<Result<std::string>> ClientCore::get(Target target, Duration timeout) const {
  auto text = object_path(target);
  if (text) text = co_await channel.send(api_get(std::move(*text), timeout));
  if (!text) co_return explain(text.error(), "getting", target);
  co_return text;
}

Task<Result<std::string>> ClientCore::list(Ref<Resource> resource, ListOptions which,
                                           std::function<void(Frame)> item, bool first_page_only,
                                           NamespaceFilter wanted) const {
  const auto failure = [&](const Error& error) {
    return explain(error, "listing", {resource, {resource->namespaced ? which.ns : "", ""}});
  };
  auto path = collection_path(*resource, which);
  if (!path) co_return failure(path.error());
  // No resourceVersion is asked for: any other list could come from a replica that is behind.
  if (which.page_size > 0) add_parameter(*path, "limit", std::to_string(which.page_size));
  const WireFormat format = wire_format(resource->kind, which.metadata_only);
  for (std::string token;;) {
    auto request =
        api_get(*path, which.timeout.value_or(options.timeout), format.accept(Body::list));
    add_parameter(request.target, "continue", token);
    const auto stream = co_await channel.open(std::move(request));
    if (!stream) co_return failure(stream.error());
    const auto framer =
        format.page_framer(find_header((*stream)->head().headers, "Content-Type").value_or(""));
    if (!framer) co_return failure(framer.error());
    (*framer)->wanted = wanted;
    auto page = co_await read_page(stream->get(), framer->get(), &item);
    if ((*framer)->fault) co_return failure(fallback->add(resource->kind, page.error(), options));
    if (!page) co_return failure(page.error());
    if (page->continue_token.empty() || first_page_only)
      co_return std::move(page->resource_version);
    if (page->continue_token == token)
      co_return failure({Errc::malformed, "the server repeats a page"});
    token = std::move(page->continue_token);
  }
}

Client ClientAccess::fork(const Client& client, ClientOptions options) {
  auto core = std::make_shared<ClientCore>(*client.core_);
  core->channel.transport = core->channel.transport->fork(options.max_connections);
  core->channel.limiter = limiter_for(options);
  core->options = std::move(options);
  Client forked;
  forked.core_ = std::move(core);
  return forked;
}

TransportOptions transport_options(const ClientOptions& options) {
  return {.user_agent = options.user_agent.empty()
                            ? fmt::format("{}/{}", options.field_manager, version())
                            : options.user_agent,
          .max_connections = options.max_connections,
          .log = options.log,
          .metrics = options.metrics};
}

}  // namespace detail

Result<Client> Client::create(const Executor& executor, const ClusterConfig& cluster,
                              ClientOptions options) {
  auto transport = Transport::create(executor, cluster, detail::transport_options(options));
  if (!transport) return transport.error();
  return Client{std::move(*transport), std::move(options), cluster.default_namespace};
}

Client::Client(std::shared_ptr<Transport> transport, ClientOptions options,
               std::string default_namespace)
    : core_(std::make_shared<detail::ClientCore>(detail::ClientCore{
          .channel = {.transport = std::move(transport),
                      .warnings = std::make_shared<detail::WarningLog>(options.log),
                      .clock = options.clock,
                      .limiter = detail::limiter_for(options)},
          .discovery = std::make_shared<detail::Discovery>(options.timeout),
          .options = std::move(options),
          .default_namespace =
              default_namespace.empty() ? "default" : std::move(default_namespace)})) {}

const std::string& Client::default_namespace() const { return core_->default_namespace; }

}  // namespace keelson
