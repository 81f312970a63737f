#include "actors/reconcile/fresh_reads.hpp"

#include <keelson/detail/steady_now.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {
namespace {

using Pending = PendingWrites::Pending;
using Entries = std::vector<Ref<Entry>>;

/// Waits for the first list, but not through a failure: a kind that we may not list is an error.
/// Then fits `*ns` to the kind's scope, and checks that it is watched.
Task<Result<void>> prepare_read(Informer* informer, std::string* ns) {
  while (!informer->synced().is_open()) {
    const Gate progress = informer->next_progress();
    if (const auto failure = informer->failure()) co_return *failure;
    if (informer->synced().is_open()) break;
    if (auto waited = co_await progress.wait(); !waited) co_return waited;
  }
  if (!informer->resource()->namespaced) ns->clear();
  if (informer->partition_of(*ns) != nullptr) co_return Result<void>{};
  co_return Error{Errc::bad_input, fmt::format(R"(the watch of {} leaves out namespace "{}")",
                                               informer->name(), *ns)};
}

/// Waits until the cache shows the write, and says whether it does. It gives up at `deadline`, or
/// at once if there is no reason to think that the write will ever show.
Task<Result<bool>> catch_up(Informer* informer, const Pending* pending, TimePoint deadline) {
  while (true) {
    const Gate progress = informer->next_progress();
    const Ref<Entry> entry = informer->table().find(pending->object.ns, pending->object.name);
    const bool stored = pending->write.fate == OwnWrite::Fate::stored;
    if (stored && !entry && informer->filtered()) co_return false;
    if (pending->shown_in(*informer, entry.get())) co_return true;
    if (pending->write.fate == OwnWrite::Fate::unknown || informer->failure()) co_return false;
    const auto waited = co_await progress.wait_for(deadline - steady_now());
    if (waited.is(Errc::timed_out)) co_return false;
    if (!waited) co_return waited.error();
  }
}

/// Asks the server for one object, or with no name for a namespace. It does so by a list, which is
/// a right that the watch already has, and which can apply the watch's selectors.
Task<Result<Entries>> ask_server(const ReconcileScope* run, const Informer* informer, Key where,
                                 Reach reach) {
  const Watch& watch = informer->watch();
  ListOptions which{.ns = where.ns, .metadata_only = watch.metadata_only};
  if (reach != Reach::anywhere) {
    which.labels = watch.labels;
    which.fields = watch.fields;
  }
  if (!where.name.empty())
    which.fields += (which.fields.empty() ? "" : ",") + name_selector(where.name);
  const Ref<Resource> resource = informer->resource();
  EntryBuilder builder{
      {.kind = resource->kind, .metadata_only = watch.metadata_only, .pointers = watch.pointers}};
  Entries entries;
  const auto listed =
      co_await run->loop().client().list(resource, std::move(which), [&](Frame frame) {
        if (!builder.scan_object(frame).name.empty()) entries.push_back(builder.make());
      });
  if (!listed) co_return listed.error();
  co_return entries;
}

/// Notes what the server said of one object, so that later reads know what to wait for.
void note_answer(const ReconcileScope& run, const Informer& informer, Pending pending,
                 const Entries& answer, Reach reach) {
  const Ref<Entry> cached = informer.table().find(pending.object.ns, pending.object.name);
  if (!answer.empty()) {
    pending.write = {OwnWrite::Fate::stored, std::string{answer[0]->uid()},
                     std::string{answer[0]->resource_version()}};
    pending.when = run.loop().now();
  } else if (informer.filtered() && reach != Reach::anywhere) {
    pending.outside = true;
  } else {
    pending.write = {OwnWrite::Fate::gone, cached ? std::string{cached->uid()} : pending.write.uid,
                     ""};
  }
  run.loop().writes.record(run.key(), informer, std::move(pending));
}

/// What the server says of a written object, or nothing if the cache can be trusted for it.
Task<Result<std::optional<Entries>>> settle(const ReconcileScope* run, Informer* informer,
                                            Pending pending, Reach reach, TimePoint deadline) {
  if (pending.outside && reach != Reach::anywhere &&
      !informer->table().find(pending.object.ns, pending.object.name)) {
    co_return std::nullopt;
  }
  const auto shown = co_await catch_up(informer, &pending, deadline);
  if (!shown) co_return shown.error();
  if (*shown) co_return std::nullopt;
  if (reach == Reach::cache_only) co_return Entries{};
  auto answer = co_await ask_server(run, informer, pending.object, reach);
  if (!answer) co_return answer.error();
  if (!pending.object.name.empty())
    note_answer(*run, *informer, std::move(pending), *answer, reach);
  co_return std::move(*answer);
}

TimePoint wait_deadline(const ReconcileScope& run) {
  return steady_now() + run.loop().options.cache_wait;
}

}  // namespace

Task<Result<Ref<Entry>>> find_fresh(const ReconcileScope* run, Informer* informer, Key key,
                                    Reach reach) {
  if (auto ready = co_await prepare_read(informer, &key.ns); !ready) co_return ready.error();
  if (key.name.empty()) co_return Ref<Entry>{};
  if (key.ns.empty() && informer->resource()->namespaced)
    key.ns = run->loop().client().default_namespace;
  for (Pending& pending : run->loop().writes.pending(run->key(), *informer, key)) {
    pending.object = key;
    const auto answer =
        co_await settle(run, informer, std::move(pending), reach, wait_deadline(*run));
    if (!answer) co_return answer.error();
    if (*answer) co_return (*answer)->empty() ? nullptr : (*answer)->front();
  }
  co_return informer->table().find(key.ns, key.name, run->loop().reader);
}

Task<Result<Entries>> list_fresh(const ReconcileScope* run, Informer* informer, Query query) {
  if (auto checked = informer->check(query); !checked) co_return checked.error();
  if (auto ready = co_await prepare_read(informer, &query.ns); !ready) co_return ready.error();

  std::vector<std::pair<Key, Entries>> corrections;
  const TimePoint deadline = wait_deadline(*run);
  for (Pending& pending : run->loop().writes.pending(run->key(), *informer, {query.ns, ""})) {
    Key where = pending.object;
    auto answer = co_await settle(run, informer, std::move(pending), Reach::within_watch, deadline);
    if (!answer) co_return answer.error();
    if (*answer) corrections.emplace_back(std::move(where), std::move(**answer));
  }

  Entries entries = informer->table().select(query, run->loop().reader);
  for (const auto& [where, answer] : corrections) {
    std::erase_if(entries, [&where = where](const Ref<Entry>& entry) {
      return entry->ns() == where.ns && (where.name.empty() || entry->name() == where.name);
    });
    std::ranges::copy_if(answer, std::back_inserter(entries),
                         [&](const Ref<Entry>& entry) { return matches(query, *entry); });
  }
  sort_by_key(entries);
  co_return entries;
}

}  // namespace keelson::detail
