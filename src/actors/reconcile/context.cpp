#include <keelson/context.hpp>
#include "actors/reconcile/fresh_reads.hpp"
#include "model/object/discovery_documents.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace keelson {
namespace {

using SharedScope = std::shared_ptr<detail::ReconcileScope>;

/// Null stands for the server.
using Answerer = Result<std::shared_ptr<detail::Informer>>;

Task<Result<Ref<Entry>>> find_in(SharedScope scope, Answerer answerer, Kind kind, Key key) {
  if (!answerer) co_return answerer.error();
  if (*answerer)
    co_return co_await find_fresh(scope.get(), *answerer, std::move(key), detail::Reach::anywhere);
  if (key.name.empty()) co_return Ref<Entry>{};
  const Query query{.ns = key.ns};
  const auto found = co_await list_uncached(scope.get(), std::move(kind), query, key.name);
  if (!found) co_return found.error();
  co_return found->empty() ? nullptr : found->front();
}

Task<Result<std::vector<Ref<Entry>>>> list_in(SharedScope scope, Answerer answerer, Kind kind,
                                              Query query) {
  if (!answerer) co_return answerer.error();
  auto listing = *answerer ? list_fresh(scope.get(), *answerer, std::move(query))
                           : list_uncached(scope.get(), std::move(kind), std::move(query));
  co_return co_await std::move(listing);
}

Task<Result<std::optional<HttpResponse>>> write_outside(Context context, SharedScope scope,
                                                        std::shared_ptr<Transport> service,
                                                        HttpRequest request) {
  // A query may hold a credential.
  const auto allowed = context.may_write(fmt::format(
      "{} {}", to_string(request.method), request.target.substr(0, request.target.find('?'))));
  if (!allowed) co_return allowed.error();
  if (!*allowed) co_return std::nullopt;
  scope->guard(request);
  auto response = co_await service->send(std::move(request));
  if (!response) co_return response.error();
  co_return std::move(*response);
}

}  // namespace

Client Context::client() const {
  return detail::ClientAccess::scoped(scope_->loop().client, scope_);
}

Context::Found Context::find_entry(const Kind& kind, Key key) const {
  const detail::LoopContext& loop = scope_->loop();
  const std::string& ns = key.ns.empty() ? loop.core().default_namespace : key.ns;
  auto watch = loop.view.watch_for({.kind = &kind, .ns = ns});
  return catch_cancellation(find_in(scope_, std::move(watch), kind, std::move(key)));
}

Context::Found Context::find_entry(const EntryStore& store, Key key) const {
  return catch_cancellation(
      find_in(scope_, detail::CacheAccess::informer(store), {}, std::move(key)));
}

Context::Listed Context::list_entries(const Kind& kind, Query query) const {
  detail::KindRead read{.kind = &kind, .ns = query.ns};
  if (query.field) read.pointer = query.field->pointer;
  auto watch = scope_->loop().view.watch_for(read);
  return catch_cancellation(list_in(scope_, std::move(watch), kind, std::move(query)));
}

Context::Listed Context::list_entries(const EntryStore& store, Query query) const {
  return catch_cancellation(
      list_in(scope_, detail::CacheAccess::informer(store), {}, std::move(query)));
}

bool Context::serves(const Kind& kind) const {
  for (const auto& informer : scope_->loop().view.cache().all()) {
    if (informer->kind() == kind) return informer->kind_is_served();
  }
  throw std::logic_error{"serves() needs a watch of " + kind.text()};
}

void Context::report_undecodable(const Entry& entry, const Error& error) const {
  // One that cannot be read at all has been logged by its watcher.
  const auto object = entry.as<Object>();
  if (object) event(*object, EventType::warning, "Undecodable", error.text());
}

Task<Result<void>> Context::run_on_pool(std::function<void()> work) const {
  return scope_->loop().runtime->pool.run(std::move(work));
}

Task<Result<std::optional<HttpResponse>>> Context::write(std::shared_ptr<Transport> service,
                                                         HttpRequest request) const {
  return catch_cancellation(write_outside(*this, scope_, std::move(service), std::move(request)));
}

Result<bool> Context::may_write(std::string_view what) const {
  if (dry_run()) {
    log().info("dry run: not doing this", {{"action", std::string{what}}});
    return false;
  }
  if (auto admitted = scope_->admit(); !admitted) return admitted.error().during(what);
  return true;
}

void Context::event(EventReport report) const {
  // A reference needs a real version, where the caller may have said "whichever is preferred".
  if (detail::has_open_version(report.regarding.kind)) {
    if (const auto served = scope_->loop().core().discovery->known(report.regarding.kind)) {
      report.regarding.kind = served->kind;
    }
  }
  scope_->loop().runtime->events.record(scope_->loop().name, std::move(report));
}

Logger Context::log() const {
  const Logger& shared = scope_->loop().log();
  return scope_->key().name.empty() ? shared : shared.with("key", scope_->key().text());
}

const Metrics& Context::metrics() const { return scope_->loop().core().options.metrics; }

const std::shared_ptr<Clock>& Context::clock() const { return scope_->loop().core().options.clock; }

bool Context::dry_run() const { return scope_->loop().core().options.dry_run; }

unsigned Context::failures() const { return scope_->failures(); }

}  // namespace keelson
