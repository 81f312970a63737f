#include <keelson/context.hpp>
#include "actors/cache/cache_state.hpp"
#include "actors/reconcile/fresh_reads.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson {
namespace {

using SharedScope = std::shared_ptr<detail::ReconcileScope>;

Task<Result<Ref<Entry>>> find_in_store(SharedScope run, Result<EntryStore> store, Key key) {
  if (!store) co_return store.error();
  co_return co_await find_fresh(run.get(), detail::CacheAccess::informer(*store).get(),
                                std::move(key), detail::Reach::anywhere);
}

Task<Result<std::vector<Ref<Entry>>>> list_in_store(SharedScope run, Result<EntryStore> store,
                                                    Query query) {
  if (!store) co_return store.error();
  co_return co_await list_fresh(run.get(), detail::CacheAccess::informer(*store).get(),
                                std::move(query));
}

Task<Result<std::optional<HttpResponse>>> write_outside(Context context, SharedScope run,
                                                        std::shared_ptr<Transport> service,
                                                        HttpRequest request) {
  // A query may hold a credential.
  const auto allowed = context.may_write(fmt::format(
      "{} {}", to_string(request.method), request.target.substr(0, request.target.find('?'))));
  if (!allowed) co_return allowed.error();
  if (!*allowed) co_return std::nullopt;
  run->guard(request);
  auto response = co_await service->send(std::move(request));
  if (!response) co_return response.error();
  co_return std::move(*response);
}

}  // namespace

Client Context::client() const {
  return detail::ClientAccess::scoped(run_->loop().services.client, run_);
}

Result<EntryStore> Context::store_of(const Kind& kind) const {
  const auto& informers = run_->loop().services.informers;
  auto found = std::ranges::find(informers, kind, &detail::Informer::kind);
  if (found == informers.end()) {
    // A watch of the preferred version also answers for that version by name, and the reverse.
    found = std::ranges::find_if(informers, [&](const auto& informer) {
      const Ref<Resource> served = informer->resource();
      return informer->kind().same_objects(kind) &&
             (kind.version == "*" || (served && served->kind == kind));
    });
  }
  if (found != informers.end()) return detail::CacheAccess::store(*found);
  return Error{Errc::bad_input,
               fmt::format("nothing watches {}: declare it with owns(), watches() or "
                           "reads(), or ask the server through client()",
                           kind.text())}
      .permanent();
}

Task<Result<Ref<Entry>>> Context::find_entry(Result<EntryStore> store, Key key) const {
  return catch_cancellation(find_in_store(run_, std::move(store), std::move(key)));
}

Task<Result<std::vector<Ref<Entry>>>> Context::list_entries(Result<EntryStore> store,
                                                            Query query) const {
  return catch_cancellation(list_in_store(run_, std::move(store), std::move(query)));
}

Task<Result<void>> Context::run_on_pool(std::function<void()> work) const {
  return run_->loop().services.pool->run(std::move(work));
}

Task<Result<std::optional<HttpResponse>>> Context::write(std::shared_ptr<Transport> service,
                                                         HttpRequest request) const {
  return catch_cancellation(write_outside(*this, run_, std::move(service), std::move(request)));
}

Result<bool> Context::may_write(std::string_view what) const {
  if (dry_run()) {
    log().info("dry run: not doing this", {{"action", std::string{what}}});
    return false;
  }
  if (auto admitted = run_->admit(); !admitted) return admitted.error().during(what);
  return true;
}

void Context::event(EventReport report) const {
  // A reference needs a real version, where the caller may have said "whichever is preferred".
  if (report.regarding.kind.version == "*") {
    if (const auto served = run_->loop().client().discovery->known(report.regarding.kind)) {
      report.regarding.kind = served->kind;
    }
  }
  run_->loop().services.events.record(run_->loop().name, std::move(report));
}

Logger Context::log() const {
  const Logger& shared = run_->loop().log();
  return run_->key().name.empty() ? shared : shared.with("key", run_->key().text());
}

const Metrics& Context::metrics() const { return run_->loop().client().options.metrics; }

const std::shared_ptr<Clock>& Context::clock() const { return run_->loop().client().options.clock; }

bool Context::dry_run() const { return run_->loop().client().options.dry_run; }

unsigned Context::failures() const { return run_->failures(); }

}  // namespace keelson
