#include "actors/cache/entry_table.hpp"

#include <algorithm>

namespace keelson::detail {

bool matches(const Query& query, const Entry& entry) {
  if (!query.ns.empty() && entry.ns() != query.ns) return false;
  if (query.field && entry.field(query.field->pointer) != query.field->value) return false;
  if (!query.owner_uid.empty() &&
      std::ranges::count(entry.owners(), query.owner_uid, &OwnerView::uid) == 0) {
    return false;
  }
  return query.labels.matches([&](std::string_view label_key) { return entry.label(label_key); });
}

void sort_by_key(std::vector<Ref<Entry>>& entries) {
  std::ranges::sort(entries, {},
                    [](const Ref<Entry>& entry) { return std::pair{entry->ns(), entry->name()}; });
}

EntrySet::EntrySet(const std::vector<std::string>& indexes) {
  for (const std::string& pointer : indexes) by_field_.emplace_back(pointer, Index{});
}

EntrySet::Slot EntrySet::find(std::string_view ns, std::string_view name, Readers reader) const {
  const auto found = slots_.find(Name{ns, name});
  if (found == slots_.end()) return {};
  (*found)->read_by |= reader;
  return **found;
}

const EntrySet::Bucket* EntrySet::narrowest(const Query& query) const {
  static const Bucket none;
  const Bucket* best = nullptr;
  const auto consider = [&](const Index& index, const std::string& value) {
    const auto found = index.find(value);
    const Bucket* bucket = found == index.end() ? &none : &found->second;
    if (best == nullptr || bucket->size() < best->size()) best = bucket;
  };
  if (!query.ns.empty()) consider(by_namespace_, query.ns);
  if (!query.owner_uid.empty()) consider(by_owner_, query.owner_uid);
  for (const auto& [pointer, index] : by_field_) {
    if (query.field && query.field->pointer == pointer) consider(index, query.field->value);
  }
  return best;
}

void EntrySet::gather(const Query& query, Readers reader, std::vector<Ref<Entry>>& into) const {
  const auto take = [&](const auto& slots) {
    for (const auto& slot : slots) {
      // Even one that does not match has been seen: its absence from the answer may be acted on.
      slot->read_by |= reader;
      into.push_back(slot->entry);
    }
  };
  if (const Bucket* bucket = narrowest(query)) return take(*bucket);
  take(slots_);
}

std::map<std::string, std::size_t> EntrySet::namespaces() const {
  std::map<std::string, std::size_t> counts;
  for (const auto& [ns, bucket] : by_namespace_) counts[ns] = bucket.size();
  return counts;
}

void EntrySet::refile(Index& index, Slot* slot, Value from, Value to) {
  if (from == to) return;
  if (const auto bucket = from ? index.find(std::string{*from}) : index.end();
      bucket != index.end()) {
    bucket->second.erase(slot);
    if (bucket->second.empty()) index.erase(bucket);
  }
  if (to) index[std::string{*to}].insert(slot);
}

void EntrySet::reindex(Slot* slot, const Entry* before, const Entry* after) {
  const auto namespace_of = [](const Entry* entry) {
    return entry == nullptr || entry->ns().empty() ? Value{} : entry->ns();
  };
  refile(by_namespace_, slot, namespace_of(before), namespace_of(after));
  for (auto& [pointer, index] : by_field_) {
    refile(index, slot, before != nullptr ? before->field(pointer) : Value{},
           after != nullptr ? after->field(pointer) : Value{});
  }
  const auto old_owners = before != nullptr ? before->owners() : std::vector<OwnerView>{};
  const auto new_owners = after != nullptr ? after->owners() : std::vector<OwnerView>{};
  if (!std::ranges::equal(old_owners, new_owners, {}, &OwnerView::uid, &OwnerView::uid)) {
    for (const OwnerView& owner : old_owners) refile(by_owner_, slot, owner.uid, {});
    for (const OwnerView& owner : new_owners) refile(by_owner_, slot, {}, owner.uid);
  }
  bytes_ += after != nullptr ? after->bytes() : 0;
  bytes_ -= before != nullptr ? before->bytes() : 0;
}

EntrySet::Slot EntrySet::put(Ref<Entry> entry) {
  auto found = slots_.find(Name{entry->ns(), entry->name()});
  Slot before;
  if (found == slots_.end()) {
    found = slots_.insert(std::make_unique<Slot>(Slot{std::move(entry)})).first;
  } else {
    before = std::exchange(**found, Slot{std::move(entry)});
  }
  reindex(found->get(), before.entry.get(), (*found)->entry.get());
  return before;
}

EntrySet::Slot EntrySet::erase(std::string_view ns, std::string_view name) {
  const auto found = slots_.find(Name{ns, name});
  if (found == slots_.end()) return {};
  Slot before = **found;
  reindex(found->get(), before.entry.get(), nullptr);
  slots_.erase(found);
  return before;
}

Ref<Entry> EntryTable::find(std::string_view ns, std::string_view name, Readers reader) const {
  const std::scoped_lock lock{mutex_};
  return entries_.find(ns, name, reader).entry;
}

void EntryTable::gather(const Query& query, Readers reader, std::vector<Ref<Entry>>& into) const {
  const std::scoped_lock lock{mutex_};
  entries_.gather(query, reader, into);
}

std::size_t EntryTable::size() const {
  const std::scoped_lock lock{mutex_};
  return entries_.size();
}

std::size_t EntryTable::bytes() const {
  const std::scoped_lock lock{mutex_};
  return entries_.bytes();
}

std::map<std::string, std::size_t> EntryTable::namespaces() const {
  const std::scoped_lock lock{mutex_};
  return entries_.namespaces();
}

EntrySet::Slot EntryTable::put(Ref<Entry> entry) {
  const std::scoped_lock lock{mutex_};
  return entries_.put(std::move(entry));
}

EntrySet::Slot EntryTable::erase(std::string_view ns, std::string_view name) {
  const std::scoped_lock lock{mutex_};
  return entries_.erase(ns, name);
}

EntrySet EntryTable::exchange(EntrySet entries) {
  const std::scoped_lock lock{mutex_};
  return std::exchange(entries_, std::move(entries));
}

}  // namespace keelson::detail
