#include "actors/cache/entry_table.hpp"

#include <algorithm>
#include <bit>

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

void EntryTable::add_index(const std::string& pointer) {
  if (std::ranges::none_of(by_field_, [&](const auto& index) { return index.first == pointer; })) {
    by_field_.emplace_back(pointer, Index{});
  }
}

Ref<Entry> EntryTable::find(std::string_view ns, std::string_view name, Readers reader) const {
  const std::scoped_lock lock{mutex_};
  const auto found = slots_.find(Name{ns, name});
  if (found == slots_.end()) return nullptr;
  (*found)->read_by |= reader;
  return (*found)->entry;
}

const EntryTable::Bucket* EntryTable::narrowest(const Query& query) const {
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

std::vector<Ref<Entry>> EntryTable::select(const Query& query, Readers reader) const {
  std::vector<Ref<Entry>> entries;
  const auto gather = [&](const auto& slots) {
    for (const auto& slot : slots) {
      // Even one that does not match has been seen: its absence from the answer may be acted on.
      slot->read_by |= reader;
      entries.push_back(slot->entry);
    }
  };
  {
    const std::scoped_lock lock{mutex_};
    if (const Bucket* bucket = narrowest(query)) {
      gather(*bucket);
    } else {
      gather(slots_);
    }
  }
  std::erase_if(entries, [&](const Ref<Entry>& entry) { return !matches(query, *entry); });
  return entries;
}

std::size_t EntryTable::size() const {
  const std::scoped_lock lock{mutex_};
  return slots_.size();
}

std::size_t EntryTable::bytes() const {
  const std::scoped_lock lock{mutex_};
  return bytes_;
}

void EntryTable::refile(Index& index, Slot* slot, Value from, Value to) {
  if (from == to) return;
  if (const auto bucket = from ? index.find(std::string{*from}) : index.end();
      bucket != index.end()) {
    bucket->second.erase(slot);
    if (bucket->second.empty()) index.erase(bucket);
  }
  if (to) index[std::string{*to}].insert(slot);
}

void EntryTable::reindex(Slot* slot, const Entry* before, const Entry* after) {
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

void EntryTable::store(Ref<Entry> entry, std::vector<Notice>& notices) {
  auto found = slots_.find(Name{entry->ns(), entry->name()});
  if (found != slots_.end() && (*found)->entry->uid() != entry->uid()) {
    drop(Ref<Entry>{(*found)->entry}, true, notices);
    found = slots_.end();
  }
  Ref<Entry> before;
  if (found == slots_.end()) {
    found = slots_.insert(std::make_unique<Slot>(Slot{.entry = entry})).first;
  } else {
    before = std::exchange((*found)->entry, entry);
  }
  Slot& slot = **found;
  slot.list = lists_;
  if (before == entry) return;
  reindex(&slot, before.get(), entry.get());
  notices.push_back({.change = {.before = std::move(before), .after = std::move(entry)},
                     .object = std::bit_cast<std::uintptr_t>(&slot),
                     .read_by = std::exchange(slot.read_by, 0)});
}

void EntryTable::drop(const Ref<Entry>& last_state, bool inferred, std::vector<Notice>& notices) {
  const auto found = slots_.find(Name{last_state->ns(), last_state->name()});
  if (found == slots_.end()) return;
  Slot& slot = **found;
  reindex(&slot, slot.entry.get(), nullptr);
  notices.push_back(
      {.change = {.before = last_state->readable() ? last_state : slot.entry, .inferred = inferred},
       .object = std::bit_cast<std::uintptr_t>(&slot)});
  slots_.erase(found);
}

void EntryTable::put(Ref<Entry> entry, std::vector<Notice>& notices) {
  const std::scoped_lock lock{mutex_};
  store(std::move(entry), notices);
}

void EntryTable::erase(Ref<Entry> last_state, std::vector<Notice>& notices) {
  const std::scoped_lock lock{mutex_};
  drop(last_state, false, notices);
}

void EntryTable::replace(std::string_view ns, std::vector<Listed> listed,
                         std::vector<Notice>& notices) {
  const std::scoped_lock lock{mutex_};
  ++lists_;
  if (slots_.empty()) {
    slots_.reserve(listed.size());
    notices.reserve(listed.size());
  }
  for (Listed& step : listed) {
    if (step.deleted) {
      drop(step.entry, false, notices);
    } else {
      store(std::move(step.entry), notices);
    }
  }
  std::vector<Ref<Entry>> vanished;
  for (const auto& slot : slots_) {
    if (slot->list != lists_ && (ns.empty() || slot->entry->ns() == ns))
      vanished.push_back(slot->entry);
  }
  for (const Ref<Entry>& entry : vanished) drop(entry, true, notices);
}

}  // namespace keelson::detail
