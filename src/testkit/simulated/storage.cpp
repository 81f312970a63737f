#include "testkit/simulated/storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

Kind without_version(Kind kind) {
  kind.version.clear();
  return kind;
}

/// Spreads a counter over 64 bits, so that ids look random yet are the same in every run.
std::uint64_t scramble(std::uint64_t number) {
  for (int round = 0; round < 2; ++round) number = (number ^ (number >> 31U)) * 0x9e3779b97f4a7c15U;
  return number;
}

std::string uid_from(std::uint64_t serial) {
  std::string uid = fmt::format("{:016x}{:016x}", scramble(serial), scramble(~serial));
  for (const std::size_t dash : {8U, 13U, 18U, 23U}) uid.insert(dash, 1, '-');
  return uid;
}

bool has_finalizers(const JsonObject& metadata) {
  const Json* finalizers = metadata.if_contains("finalizers");
  return finalizers != nullptr && finalizers->is_array() && !finalizers->get_array().empty();
}

/// `value` as text; or `old` itself if that says the same, so that pointers tell what changed.
Ref<std::string> piece(const Json* value, const Ref<std::string>& old) {
  if (value == nullptr) return nullptr;
  std::string text = to_text(*value);
  if (old) {
    if (text == *old) return old;
    const auto parsed = parse_json(*old);
    if (parsed && same_value(*parsed, *value)) return old;
  }
  return std::make_shared<const std::string>(std::move(text));
}

/// Takes all but the metadata from `object` into `next`, as far as the scope allows.
void take_content(Stored& next, Json object, Scope scope) {
  JsonObject& members = object.as_object();
  if (const Json* managed = find_at(object, "/metadata/managedFields")) {
    next.managed_fields = piece(managed, next.managed_fields);
  }
  if (scope == Scope::everything || scope == Scope::status) {
    next.status = piece(members.if_contains("status"), next.status);
  }
  if (scope == Scope::everything || scope == Scope::all_but_status) {
    for (const char* name : {"kind", "apiVersion", "metadata", "status"})
      members.stable_erase(name);
    next.body = piece(members.empty() ? nullptr : &object, next.body);
  }
}

Result<void> check_preconditions(const Json& object, const Stored& current, const Json& metadata) {
  const std::string_view version = string_at(object, "/metadata/resourceVersion");
  if (!version.empty() && version != std::to_string(current.version)) {
    return refusal(409, current.key.text() + " has been modified since it was read");
  }
  const std::string_view uid = string_at(object, "/metadata/uid");
  if (!uid.empty() && uid != string_at(metadata, "/uid")) {
    return refusal(409, current.key.text() + " now has another uid");
  }
  return {};
}

/// What the writer may say of the metadata, with what only the server sets kept from `old`.
JsonObject written_metadata(const Write& write, const Json& old) {
  if (write.scope == Scope::status) return old.as_object();
  JsonObject metadata;
  for (const auto& [name, value] : write.object.at("metadata").as_object()) {
    if (name != "resourceVersion" && name != "managedFields") metadata[name] = value;
  }
  metadata["name"] = write.key.name;
  if (write.key.ns.empty()) {
    metadata.stable_erase("namespace");
  } else {
    metadata["namespace"] = write.key.ns;
  }
  if (old.is_null()) return metadata;
  for (const char* name : {"uid", "creationTimestamp", "deletionTimestamp", "generation"}) {
    if (const Json* kept = old.as_object().if_contains(name)) metadata[name] = *kept;
  }
  return metadata;
}

void raise_generation(JsonObject& metadata) {
  metadata["generation"] = integer_at(metadata["generation"], "").value_or(0) + 1;
}

}  // namespace

Ref<Stored> Table::find(const Key& key) const {
  const auto found = objects.find(key);
  return found == objects.end() ? nullptr : found->second;
}

Result<Ref<Stored>> Table::require(const Key& key) const {
  if (auto object = find(key)) return object;
  return refusal(404, fmt::format(R"({} "{}" not found)", resource().plural, key.name));
}

void Table::end_watches() const {
  for (const auto& watch : feeds) {
    if (const auto feed = watch.lock()) feed->end(Ending::clean);
  }
}

Storage::Storage(std::size_t history, std::shared_ptr<Clock> clock)
    : history_(history), clock_(std::move(clock)) {}

void Storage::add_kind(Resource resource) {
  const auto [at, is_new] = tables_.try_emplace(without_version(resource.kind));
  Table& table = at->second;
  if (is_new) table.oldest_version = version_;
  std::erase_if(table.versions, [&](const Resource& old) { return old.kind == resource.kind; });
  table.versions.push_back(std::move(resource));
}

void Storage::remove_kind(const Kind& kind) {
  Table& removed = table(kind);
  while (!removed.objects.empty()) {
    const Ref<Stored> object = removed.objects.begin()->second;
    record(removed, object, nullptr);
  }
  removed.end_watches();
  tables_.erase(without_version(kind));
}

Table& Storage::table(const Kind& kind) {
  const auto found = tables_.find(without_version(kind));
  if (found == tables_.end()) {
    throw std::invalid_argument{"the simulated server has no kind '" + kind.text() +
                                "'; add_kind adds one"};
  }
  return found->second;
}

const Resource* Storage::find_resource(const Call& call) const {
  for (const auto& [kind, table] : tables_) {
    if (kind.group != call.group) continue;
    for (const Resource& resource : table.versions) {
      if (resource.plural == call.plural && resource.kind.version == call.version) return &resource;
    }
  }
  return nullptr;
}

std::string Storage::unique_suffix() { return fmt::format("{:05x}", ++serial_); }

Result<Ref<Stored>> Storage::write(Table& table, Write write) {
  const Json* given = find_at(write.object, "/metadata");
  if (given == nullptr || !given->is_object() || write.key.name.empty()) {
    return refusal(422, "metadata.name is required");
  }
  Ref<Stored> current = table.find(write.key);
  const Json old = current ? parse_json(current->metadata).value() : Json{};
  if (current) {
    if (auto met = check_preconditions(write.object, *current, old); !met) return met.error();
  }

  Json written = written_metadata(write, old);
  JsonObject& metadata = written.as_object();
  Stored next = current ? *current : Stored{.key = write.key};
  take_content(next, std::move(write.object), write.scope);
  if (!current) {
    metadata.emplace("uid", uid_from(++serial_));
    metadata.emplace("creationTimestamp", format_time(clock_->wall_time()));
    metadata.emplace("generation", 1);
  } else if (next.body != current->body) {
    raise_generation(metadata);
  } else if (next.status == current->status && next.managed_fields == current->managed_fields &&
             same_value(written, old)) {
    return current;
  }
  next.metadata = to_text(written);

  if (current && metadata.contains("deletionTimestamp") && !has_finalizers(metadata)) {
    if (!write.dry_run) record(table, current, nullptr);
    return std::make_shared<const Stored>(std::move(next));
  }
  return publish(table, current, std::move(next), write.dry_run);
}

Ref<Stored> Storage::remove(Table& table, const Ref<Stored>& object, bool dry_run) {
  Json parsed = parse_json(object->metadata).value();
  JsonObject& metadata = parsed.as_object();
  if (!has_finalizers(metadata)) {
    if (!dry_run) record(table, object, nullptr);
    return nullptr;
  }
  if (!metadata.emplace("deletionTimestamp", format_time(clock_->wall_time())).second)
    return object;
  raise_generation(metadata);
  Stored next = *object;
  next.metadata = to_text(parsed);
  return publish(table, object, std::move(next), dry_run);
}

Ref<Stored> Storage::publish(Table& table, const Ref<Stored>& before, Stored after, bool dry_run) {
  if (!dry_run) after.version = version_ + 1;
  auto published = std::make_shared<const Stored>(std::move(after));
  if (!dry_run) record(table, before, published);
  return published;
}

void Storage::record(Table& table, const Ref<Stored>& before, const Ref<Stored>& after) {
  const Transition change{.version = ++version_, .before = before, .after = after};
  if (after) {
    table.objects[after->key] = after;
  } else {
    table.objects.erase(before->key);
  }
  std::erase_if(table.feeds, [&](const std::weak_ptr<Feed>& watch) {
    const auto feed = watch.lock();
    if (feed) feed->add(change);
    return !feed;
  });
  table.history.push_back(change);
  if (table.history.size() > history_) {
    table.oldest_version = table.history.front().version;
    table.history.pop_front();
  }
}

void Storage::compact() {
  // As if some other kind had changed, so that even a watcher that had seen everything is behind.
  ++version_;
  for (auto& [kind, table] : tables_) {
    table.history.clear();
    table.oldest_version = version_;
  }
}

void Storage::roll_back(std::uint64_t version) {
  const bool reachable = std::ranges::all_of(
      tables_, [&](const auto& entry) { return entry.second.oldest_version <= version; });
  if (!reachable || version > version_) {
    throw std::invalid_argument{fmt::format("history does not hold version {}", version)};
  }
  for (auto& [kind, table] : tables_) {
    while (!table.history.empty() && table.history.back().version > version) {
      const Transition& undone = table.history.back();
      if (undone.before) {
        table.objects[undone.before->key] = undone.before;
      } else {
        table.objects.erase(undone.after->key);
      }
      table.history.pop_back();
    }
  }
  version_ = version;
  for (const auto& feed : feeds()) feed->end(Ending::dropped);
}

std::vector<std::shared_ptr<Feed>> Storage::feeds() const {
  std::vector<std::shared_ptr<Feed>> live;
  for (const auto& [kind, table] : tables_) {
    for (const auto& watch : table.feeds) {
      if (auto feed = watch.lock(); feed && feed->live()) live.push_back(std::move(feed));
    }
  }
  return live;
}

}  // namespace keelson::testkit::simulated
