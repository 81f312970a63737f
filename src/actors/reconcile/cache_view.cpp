#include "actors/reconcile/cache_view.hpp"

#include "model/object/discovery_documents.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {
namespace {

/// A watch of the preferred version also answers for that version by name, and the reverse.
bool holds_kind(const Informer& informer, const Kind& kind) {
  if (!informer.kind().same_objects(kind)) return false;
  if (informer.kind() == kind || kind.version == "*") return true;
  const Ref<Resource> served = informer.resource();
  if (!served) return false;
  return std::ranges::any_of(version_choices(kind), [&](const std::string& version) {
    return version == "*" || version == served->kind.version;
  });
}

bool spans(const std::vector<std::string>& namespaces, const std::vector<std::string>& others) {
  return namespaces.empty() || (!others.empty() && std::ranges::includes(namespaces, others));
}

bool is_cluster_scoped(const Informer& informer) {
  const Ref<Resource> resource = informer.resource();
  return resource && !resource->namespaced;
}

bool covers(const Informer& informer, const KindRead& read) {
  return (read.pointer.empty() ||
          std::ranges::count(informer.watch().pointers, read.pointer) > 0) &&
         (informer.partition_of(read.ns) != nullptr || is_cluster_scoped(informer));
}

/// Whether `wide` has all that `narrow` has, as far as this read goes.
bool includes(const Informer& wide, const Informer& narrow, const KindRead& read) {
  const Watch& left = wide.watch();
  const Watch& right = narrow.watch();
  return (left.labels.empty() || left.labels == right.labels) &&
         (left.fields.empty() || left.fields == right.fields) &&
         (!left.metadata_only || right.metadata_only) &&
         (!read.ns.empty() || spans(left.namespaces, right.namespaces) || is_cluster_scoped(wide));
}

/// The first of those that `fits` picks, unless a later one has all that it has and more.
const std::shared_ptr<Informer>* widest(const Informers& informers, const KindRead& read,
                                        const auto& fits) {
  const std::shared_ptr<Informer>* best = nullptr;
  for (const auto& informer : informers) {
    if (!holds_kind(*informer, *read.kind) || !fits(*informer)) continue;
    if (best == nullptr ||
        (includes(*informer, **best, read) && !includes(**best, *informer, read)))
      best = &informer;
  }
  return best;
}

Error nothing_watches(const Informers& informers, const Kind& kind) {
  const Error error{Errc::bad_input,
                    fmt::format("nothing watches {}: declare it with owns(), watches() or "
                                "reads(), or ask the server through client()",
                                kind.text())};
  // A watch that follows the served version may be on its way from this one, or to it.
  const bool passing = std::ranges::any_of(informers, [&](const auto& informer) {
    const Ref<Resource> served = informer->resource();
    return informer->kind().same_objects(kind) && (!served || served->kind != informer->kind());
  });
  return passing ? error : error.permanent();
}

}  // namespace

CacheView::CacheView(Cache cache, Informers own, Readers reader, std::function<Informers()> added)
    : unheard_writes(reader),
      cache_(std::move(cache)),
      own_(std::move(own)),
      added_(added ? std::move(added) : [] { return Informers{}; }),
      reader_(reader),
      listens_(own_.size()) {
  for (const auto& informer : own_) holds_.emplace_back(informer);
}

void CacheView::listen(std::size_t index, Listener listener, std::function<void()> missed) {
  listens_[index] = true;
  listeners_.emplace_back(own_[index], std::move(listener), std::move(missed));
}

void CacheView::stop_listening() { listeners_.clear(); }

bool CacheView::is_own(const Informer& informer) const {
  return std::ranges::any_of(own_, [&](const auto& one) { return one.get() == &informer; });
}

Result<std::shared_ptr<Informer>> CacheView::watch_for(const KindRead& read) const {
  const CacheState& state = cache();
  const auto own = [&](const Informer& one) { return covers(one, read); };
  Informers with_added = added_();
  if (!with_added.empty()) with_added.insert(with_added.begin(), own_.begin(), own_.end());
  const Informers& mine = with_added.empty() ? own_ : with_added;
  if (const auto* found = widest(mine, read, own)) return *found;

  const InformerList informers = state.all();
  const auto shared = [&](const Informer& one) {
    return covers(one, read) && state.is_shared(one);
  };
  if (const auto* found = widest(*informers, read, shared)) return *found;
  const auto complete = [&](const Informer& one) {
    return covers(one, read) && !one.filtered() && !one.watch().metadata_only &&
           (!read.ns.empty() || spans(one.watch().namespaces, state.options.namespaces) ||
            is_cluster_scoped(one));
  };
  if (const auto* found = widest(*informers, read, complete)) return *found;

  // Reading one that the program chose says what it leaves out.
  const auto chosen = [&](const Informer& one) { return is_own(one) || state.is_shared(one); };
  if (const auto* found = widest(*informers, read, chosen)) return *found;
  if (widest(*informers, read, [](const Informer&) { return true; }) != nullptr) return nullptr;
  return nothing_watches(*informers, *read.kind);
}

bool CacheView::first_server_read(const Kind& kind) {
  const std::scoped_lock lock{mutex_};
  return read_from_server_.insert(kind).second;
}

Informers CacheView::relied_on() const {
  Informers informers;
  std::ranges::copy_if(cache().declared, std::back_inserter(informers),
                       [this](const auto& one) { return is_own(*one) || cache().is_shared(*one); });
  return informers;
}

void CacheView::record(const Key& writer, const Kind& kind, const PendingWrites::Pending& pending) {
  for (const auto& informer : cache().all()) {
    if (!informer->kind().same_objects(kind) ||
        informer->partition_of(pending.object.ns) == nullptr)
      continue;
    record(writer, informer, pending);
  }
}

void CacheView::record(const Key& writer, const std::shared_ptr<Informer>& informer,
                       const PendingWrites::Pending& pending) {
  pending_writes.record(writer, informer, pending);
  if (!informer->holds(pending.object.ns)) return;
  for (std::size_t index = 0; index < own_.size(); ++index) {
    if (own_[index] == informer && listens_[index])
      unheard_writes.record(writer, informer, pending);
  }
  if (std::ranges::count(added_(), informer) > 0) unheard_writes.record(writer, informer, pending);
}

std::set<Key> CacheView::sweep(TimePoint now) {
  pending_writes.sweep(now);
  sent_applies.sweep(now);
  return unheard_writes.sweep(now);
}

}  // namespace keelson::detail
