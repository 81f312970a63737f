#include "actors/reconcile/fresh_reads.hpp"

#include <keelson/detail/steady_now.hpp>
#include "model/entry/entry_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {
namespace {

using Pending = PendingWrites::Pending;
using Entries = std::vector<Ref<Entry>>;
using SharedInformer = std::shared_ptr<Informer>;

/// Waits for the first list, and for a watch that the loop did not wait for at a takeover to catch
/// up. But not through a failure: a kind that we may not list is an error.
/// Then fits `*ns` to the kind's scope, and checks that it is watched.
Task<Result<void>> prepare_read(const ReconcileScope* scope, SharedInformer informer,
                                std::string* ns) {
  if (informer->dropped()) co_return *informer->failure();
  Moment since = scope->lease_began();
  if (!informer->is_up_to_date(since)) {
    // A store of some other cache may have nobody running it.
    if (std::ranges::count(scope->loop().view.cache().all(), informer) == 0) since = {};
    informer->ask_to_catch_up(since);
  }
  const auto ready = [&] { return informer->synced().is_open() && informer->is_up_to_date(since); };
  while (!ready()) {
    const Gate progress = informer->next_progress();
    if (const auto failure = informer->failure()) co_return *failure;
    if (ready()) break;
    if (auto waited = co_await progress.wait(); !waited) co_return waited;
  }
  const Ref<Resource> resource = informer->resource();
  if (!resource) co_return Result<void>{};  // An optional kind that has never been served.
  if (!resource->namespaced) ns->clear();
  for (Gate progress; informer->is_joining(*ns);) {
    progress = informer->next_progress();
    if (!informer->is_joining(*ns)) break;
    if (auto waited = co_await progress.wait(); !waited) co_return waited;
  }
  if (informer->selecting() || informer->partition_of(*ns) != nullptr) co_return Result<void>{};
  co_return Error{Errc::bad_input, fmt::format(R"(the watch of {} leaves out namespace "{}")",
                                               informer->name(), *ns)};
}

/// Waits until the cache shows the write, and says whether it does. It gives up at `deadline`, or
/// at once if there is no reason to think that the write will ever show.
Task<Result<bool>> wait_to_show(Informer* informer, const Pending* pending, TimePoint deadline) {
  while (true) {
    const Gate progress = informer->next_progress();
    const Ref<Entry> entry = informer->find(pending->object.ns, pending->object.name);
    const bool stored = pending->write.fate == OwnWrite::Fate::stored;
    if (stored && !entry && informer->filtered()) co_return false;
    if (pending->shown_in(*informer, entry.get())) co_return true;
    if (pending->write.fate == OwnWrite::Fate::unknown || informer->failure()) co_return false;
    const auto waited = co_await progress.wait_for(deadline - steady_now());
    if (waited.is(Errc::timed_out)) co_return false;
    if (!waited) co_return waited.error();
  }
}

Task<Result<Entries>> fetch_entries(const ReconcileScope* scope, Ref<Resource> resource,
                                    ListOptions which, std::vector<std::string> pointers) {
  EntryBuilder builder{{.kind = resource->kind,
                        .metadata_only = which.metadata_only,
                        .pointers = std::move(pointers)}};
  while (true) {
    Entries entries;
    const auto listed = co_await scope->loop().core().list(resource, which, [&](Frame frame) {
      if (!builder.scan_object(frame).name.empty()) entries.push_back(builder.make());
    });
    if (listed) co_return entries;
    if (!fell_back(listed.error())) co_return listed.error();
  }
}

/// Asks the server for one object, or with no name for a namespace. It does so by a list, which is
/// a right that the watch already has, and which can apply the watch's selectors.
Task<Result<Entries>> ask_server(const ReconcileScope* scope, const Informer* informer, Key where,
                                 Reach reach, std::string labels = {}) {
  const Watch& watch = informer->watch();
  ListOptions which{.ns = where.ns, .metadata_only = watch.metadata_only};
  if (reach != Reach::anywhere) {
    which.labels = watch.labels;
    which.fields = watch.fields;
  }
  if (!labels.empty()) which.labels += (which.labels.empty() ? "" : ",") + labels;
  if (!where.name.empty())
    which.fields += (which.fields.empty() ? "" : ",") + name_selector(where.name);
  // A key may write an object of an optional kind before its watch has found that kind.
  Result<Ref<Resource>> resource = informer->resource();
  if (!*resource) resource = co_await scope->loop().client.resolve(informer->kind());
  if (!resource) co_return resource.error();
  co_return co_await fetch_entries(scope, *resource, std::move(which), watch.pointers);
}

/// Notes what the server said of one object, so that later reads know what to wait for, and so
/// that the key is woken if the watch skips the version that it has now acted on.
void note_answer(const ReconcileScope& scope, const SharedInformer& informer, Pending pending,
                 const Entries& answer, Reach reach) {
  const Ref<Entry> cached = informer->find(pending.object.ns, pending.object.name);
  if (!answer.empty()) {
    pending.write = {OwnWrite::Fate::stored, std::string{answer[0]->uid()},
                     std::string{answer[0]->resource_version()}};
    pending.when = scope.loop().now();
  } else if (informer->filtered() && reach != Reach::anywhere) {
    pending.outside = true;
  } else {
    pending.write = {OwnWrite::Fate::gone, cached ? std::string{cached->uid()} : pending.write.uid,
                     ""};
  }
  scope.loop().view.record(scope.key(), informer, pending);
}

/// What the server says of a written object, or nothing if the cache can be trusted for it.
Task<Result<std::optional<Entries>>> settle(const ReconcileScope* scope,
                                            std::shared_ptr<Informer> informer, Pending pending,
                                            Reach reach, TimePoint deadline) {
  if (pending.outside && reach != Reach::anywhere &&
      !informer->find(pending.object.ns, pending.object.name)) {
    co_return std::nullopt;
  }
  const auto shown = co_await wait_to_show(informer.get(), &pending, deadline);
  if (!shown) co_return shown.error();
  if (*shown) co_return std::nullopt;
  if (reach == Reach::cache_only) co_return Entries{};
  auto answer = co_await ask_server(scope, informer.get(), pending.object, reach);
  if (!answer) co_return answer.error();
  if (!pending.object.name.empty())
    note_answer(*scope, informer, std::move(pending), *answer, reach);
  co_return std::move(*answer);
}

/// An object of a namespace that is another replica's, or is not selected.
Task<Result<Ref<Entry>>> find_uncached(const ReconcileScope* scope, SharedInformer informer,
                                       Key key, Reach reach) {
  if (reach == Reach::cache_only) co_return Ref<Entry>{};
  const auto answer =
      co_await ask_server(scope, informer.get(), std::move(key), Reach::within_watch);
  if (!answer) co_return answer.error();
  co_return answer->empty() ? nullptr : answer->front();
}

TimePoint wait_deadline(const ReconcileScope& scope) {
  return steady_now() + scope.loop().options.cache_wait;
}

}  // namespace

Task<Result<Ref<Entry>>> find_fresh(const ReconcileScope* scope, std::shared_ptr<Informer> informer,
                                    Key key, Reach reach) {
  if (auto ready = co_await prepare_read(scope, informer, &key.ns); !ready) co_return ready.error();
  if (key.name.empty()) co_return Ref<Entry>{};
  const Ref<Resource> resource = informer->resource();
  if (key.ns.empty() && (!resource || resource->namespaced))
    key.ns = scope->loop().core().default_namespace;
  const Moment since = scope->lease_began();
  if (!informer->holds(key.ns, since))
    co_return co_await find_uncached(scope, informer, key, reach);
  for (Pending& pending : scope->loop().view.pending_writes.pending(scope->key(), informer, key)) {
    pending.object = key;
    const auto answer =
        co_await settle(scope, informer, std::move(pending), reach, wait_deadline(*scope));
    if (!answer) co_return answer.error();
    if (*answer) co_return (*answer)->empty() ? nullptr : (*answer)->front();
  }
  Ref<Entry> entry = informer->find(key.ns, key.name, scope->loop().view.reader());
  // It may have been forgotten meanwhile.
  if (entry || informer->holds(key.ns, since)) co_return entry;
  co_return co_await find_uncached(scope, informer, key, reach);
}

Task<Result<Entries>> list_fresh(const ReconcileScope* scope, std::shared_ptr<Informer> informer,
                                 Query query) {
  if (auto checked = informer->check(query); !checked) co_return checked.error();
  if (auto ready = co_await prepare_read(scope, informer, &query.ns); !ready)
    co_return ready.error();

  std::vector<std::pair<Key, Entries>> corrections;
  const TimePoint deadline = wait_deadline(*scope);
  std::set<std::string> gaps = informer->gaps(query.ns, scope->lease_began());
  for (Pending& pending :
       scope->loop().view.pending_writes.pending(scope->key(), informer, {query.ns, ""})) {
    Key where = pending.object;
    if (gaps.contains("") || gaps.contains(where.ns)) continue;
    auto answer =
        co_await settle(scope, informer, std::move(pending), Reach::within_watch, deadline);
    if (!answer) co_return answer.error();
    if (*answer) corrections.emplace_back(std::move(where), std::move(**answer));
  }

  Entries entries = informer->select(query, scope->loop().view.reader());
  gaps.merge(informer->gaps(query.ns, scope->lease_began()));
  if (query.ns.empty() && !gaps.empty() && informer->shards() > 1 &&
      scope->loop().view.first_server_read(informer->kind())) {
    scope->loop().log().warning(
        "asking the server for a list over namespaces that other replicas cache",
        {{"watch", informer->name()}});
  }
  for (const std::string& ns : gaps) {
    Key where{ns, ""};
    auto answer =
        co_await ask_server(scope, informer.get(), where, Reach::within_watch, query.labels.text());
    if (!answer) co_return answer.error();
    corrections.emplace_back(std::move(where), std::move(*answer));
  }
  for (const auto& [where, answer] : corrections) {
    std::erase_if(entries, [&where = where](const Ref<Entry>& entry) {
      return where == Key{} ||
             (entry->ns() == where.ns && (where.name.empty() || entry->name() == where.name));
    });
    std::ranges::copy_if(answer, std::back_inserter(entries),
                         [&](const Ref<Entry>& entry) { return matches(query, *entry); });
  }
  sort_by_key(entries);
  co_return entries;
}

Task<Result<Entries>> list_uncached(const ReconcileScope* scope, Kind kind, Query query,
                                    std::string name) {
  LoopContext& loop = scope->loop();
  if (loop.view.first_server_read(kind)) {
    loop.log().warning(
        "asking the server, since only another controller watches this kind, and not all of it; "
        "declare it with reads() to cache it",
        {{"kind", kind.text()}});
  }
  const auto target = co_await loop.core().locate(std::move(kind), {query.ns, ""}, "");
  if (!target) co_return target.error();
  std::vector<std::string> namespaces =
      loop.view.cache().namespaces().value_or(std::vector<std::string>(1));
  if (!target->resource->namespaced || !query.ns.empty() || !name.empty())
    namespaces = {query.ns = target->key.ns};

  ListOptions which{.labels = query.labels.text(),
                    .fields = name.empty() ? "" : name_selector(name)};
  std::vector<std::string> pointers;
  if (query.field) pointers.push_back(query.field->pointer);
  Entries entries;
  for (const std::string& ns : namespaces) {
    which.ns = ns;
    const auto some = co_await fetch_entries(scope, target->resource, which, pointers);
    if (!some) co_return some.error();
    std::ranges::copy_if(*some, std::back_inserter(entries),
                         [&](const Ref<Entry>& entry) { return matches(query, *entry); });
  }
  sort_by_key(entries);
  co_return entries;
}

}  // namespace keelson::detail
