#include "net/client/reads.hpp"

#include <keelson/client.hpp>
#include <keelson/text.hpp>
#include "model/entry/json_scanner.hpp"
#include "net/client/client_core.hpp"

#include <fmt/format.h>

// A call starts only when it is awaited, by which time its `Client` may be gone. So each member
// function hands what it needs, by value, to a coroutine.

namespace keelson {
namespace {

using SharedCore = std::shared_ptr<detail::ClientCore>;

Task<Result<Ref<Resource>>> resolve_kind(SharedCore core, Kind kind) {
  co_return co_await core->discovery->resolve(&core->channel, std::move(kind));
}

Task<Result<Ref<Resource>>> resolve_spelling(SharedCore core, std::string spelling) {
  co_return co_await core->discovery->resolve_name(&core->channel, std::move(spelling));
}

Task<Result<std::string>> get_object(SharedCore core, Kind kind, Key key, GetOptions options) {
  auto target =
      co_await core->locate(std::move(kind), std::move(key), std::move(options.subresource));
  if (!target) co_return target.error();
  co_return co_await core->get(std::move(*target), options.timeout.value_or(core->options.timeout));
}

}  // namespace

Task<Result<std::vector<std::string>>> detail::list_objects(SharedCore core, Kind kind,
                                                            ListOptions options) {
  constexpr int most_attempts = 3;
  const auto resource = co_await resolve_kind(core, std::move(kind));
  if (!resource) co_return resource.error();
  for (int attempt = 1;; ++attempt) {
    std::vector<std::string> items;
    bool oversized = false;
    const auto listed = co_await core->list(*resource, options, [&](detail::Frame frame) {
      oversized = oversized || frame.oversized;
      items.push_back(detail::with_type(frame, (*resource)->kind, options.metadata_only));
    });
    if (oversized) {
      co_return Error{Errc::malformed, fmt::format("a {} is {}", (*resource)->kind.name,
                                                   larger_than(limits::object_bytes))};
    }
    if (listed) co_return items;
    if (fell_back(listed.error())) continue;
    const bool again = listed.is(Errc::expired) || listed.is(Errc::disconnected);
    if (!again || attempt >= most_attempts) co_return listed.error();
    options.page_size *= 4;
  }
}

Task<Result<Ref<Resource>>> Client::resolve(Kind kind) const {
  return catch_cancellation(resolve_kind(core_, std::move(kind)));
}

Task<Result<Ref<Resource>>> Client::resolve_name(std::string spelling) const {
  return catch_cancellation(resolve_spelling(core_, std::move(spelling)));
}

Client::Text Client::get_text(Kind kind, Key key, GetOptions options) const {
  return catch_cancellation(get_object(core_, std::move(kind), std::move(key), std::move(options)));
}

Task<Result<std::vector<std::string>>> Client::list_text(Kind kind, ListOptions options) const {
  return catch_cancellation(detail::list_objects(core_, std::move(kind), std::move(options)));
}

detail::PassOver Client::log_undecodable(const Kind& kind) const {
  constexpr std::size_t most_logged = 10;
  return [log = core_->options.log, kind, seen = std::size_t{0}](std::string_view item,
                                                                 const Error& error) mutable {
    if (++seen > most_logged) return;
    const auto object = detail::read_as<Object>(item);
    log.warning("a list leaves out an object that cannot be decoded",
                {{"kind", kind.text()},
                 {"key", object ? object->key().text() : "unknown"},
                 {"error", error.text()}});
  };
}

}  // namespace keelson
