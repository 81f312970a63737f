#include "actors/reconcile/reconcile_scope.hpp"

#include "actors/reconcile/fresh_reads.hpp"
#include "model/json/json_picker.hpp"
#include "net/client/status.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

ApplyScope scope_of(const Target& target, std::string_view field_manager) {
  return {field_manager, target.subresource, target.resource->has_subresource("status")};
}

bool has_applied(const Entry& entry, std::string_view field_manager, std::string_view subresource) {
  const auto records = parse_json(entry.applied_fields());
  return records && std::ranges::any_of(records->get_array(), [&](const Json& record) {
           return string_at(record, "/manager") == field_manager &&
                  string_at(record, "/subresource") == subresource;
         });
}

}  // namespace

Result<void> ReconcileScope::admit() const {
  if (term_) return term_->admit();
  const ElectionState* election = loop_->runtime->election.get();
  if (election == nullptr || (loop_->writes_in_any_replica && election->member.holds())) return {};
  return election->leader.admit();
}

Moment ReconcileScope::lease_began() const {
  if (term_) return term_->began();
  const ElectionState* election = loop_->runtime->election.get();
  return election != nullptr ? election->leader.began() : Moment{};
}

void ReconcileScope::record(const Kind& kind, const Key& object, const OwnWrite& write) const {
  loop_->view.record(key_, kind, {.object = object, .write = write, .when = loop_->now()});
}

void ReconcileScope::record_removals(const Target& target, std::string_view reply) const {
  ListFramer framer;
  JsonPicker picker{{"/metadata/name", "/metadata/uid"}};
  std::string scratch;
  framer.feed(reply);
  while (const auto item = framer.next()) {
    if (!picker.pick(item->text)) continue;
    const Key object{target.key.ns, std::string{unquote(picker[0], scratch)}};
    record(target.resource->kind, object,
           {OwnWrite::Fate::doomed, std::string{unquote(picker[1], scratch)}, ""});
  }
  if (!framer.finish()) record(target.resource->kind, target.key, {});
}

void ReconcileScope::wrote(const Target& target, WriteKind kind, const Result<std::string>& reply) {
  const Kind& written = target.resource->kind;
  const auto watches_it = [&](const auto& informer) {
    return informer->kind().same_objects(written);
  };
  if (!loop_->options.read_own_writes ||
      std::ranges::none_of(loop_->view.cache().all(), watches_it))
    return;
  if (!reply) {
    if (outcome_is_unknown(reply.error())) record(written, target.key, {});
    return;
  }
  if (kind == WriteKind::removal_of_many) return record_removals(target, *reply);
  if (kind == WriteKind::removal) return record(written, target.key, after_removal(*reply));
  if (!target.key.name.empty()) return record(written, target.key, after_change(*reply));
  const auto named = parse_json(*reply);  // The server chose its name.
  record(written, {target.key.ns, std::string{named ? string_at(*named, "/metadata/name") : ""}},
         after_change(*reply));
}

Informers ReconcileScope::holders_of(const Target& target) const {
  Informers holders;
  for (const auto& informer : loop_->view.cache().all()) {
    if (!informer->kind().same_objects(target.resource->kind) || informer->watch().metadata_only)
      continue;
    const Ref<Resource> served = informer->resource();
    if (served && served->kind == target.resource->kind &&
        informer->partition_of(target.key.ns) != nullptr) {
      holders.push_back(informer);
    }
  }
  return holders;
}

Ref<Entry> ReconcileScope::cached_at(const Target& target, std::string_view version) {
  for (const auto& informer : holders_of(target)) {
    Ref<Entry> entry = informer->find(target.key.ns, target.key.name);
    if (entry && entry->readable() && entry->resource_version() == version) return entry;
  }
  return nullptr;
}

std::string ReconcileScope::applier(const Target& target, const Json& wanted) {
  const std::string& usual = loop_->core().options.field_manager;
  auto& shared = loop_->runtime->shared_field_manager;
  if (!shared || !loop_->options.field_manager.empty()) return usual;

  std::string own = own_field_manager(usual, loop_->name);
  Kind kind = target.resource->kind;
  kind.version.clear();
  const InformerList informers = loop_->view.cache().all();
  const bool has_used_own = std::ranges::any_of(informers, [&](const auto& informer) {
    if (!informer->kind().same_objects(kind)) return false;
    const Ref<Entry> entry = informer->find(target.key.ns, target.key.name);
    return entry && has_applied(*entry, own, target.subresource);
  });
  if (has_used_own) return own;
  shared->sweep(*informers, loop_->now());
  const bool claimed = shared->claim({std::move(kind), target.key, target.subresource}, loop_->name,
                                     hash_of_body(wanted), loop_->now());
  return claimed ? usual : own;
}

Task<std::optional<std::string>> ReconcileScope::idle_apply(const Target* target,
                                                            const Json* wanted,
                                                            std::string field_manager) {
  if (!loop_->options.skip_idle_applies || target->key.name.empty()) co_return std::nullopt;
  const ApplyScope scope = scope_of(*target, field_manager);
  for (const auto& informer : holders_of(*target)) {
    // A watch that is down cannot tell of drift.
    if (!informer->synced().is_open() || informer->failure()) continue;
    const auto entry = co_await find_fresh(this, informer, target->key, Reach::cache_only);
    if (!entry || !*entry) continue;
    auto text = (*entry)->json();
    auto live = text ? parse_json(*text) : text.error();
    if (!live) continue;
    if (loop_->view.sent_applies.repeats({informer, target->key}, *wanted, *live, scope))
      co_return std::move(*text);
    // Without its record, there is no telling what this field manager would withdraw.
    if (std::ranges::count(informer->field_managers(), field_manager) == 0) break;
    const auto records = parse_json((*entry)->applied_fields());
    if (records && apply_is_idle(*wanted, *live, *records, scope)) co_return std::move(*text);
    break;
  }
  co_return std::nullopt;
}

void ReconcileScope::applied(const Target& target, const Json& wanted,
                             std::string_view field_manager, std::string_view reply) {
  const Informers holders = holders_of(target);
  if (!loop_->options.skip_idle_applies || holders.empty()) return;
  const auto stored = parse_json(reply);
  if (!stored) return;
  for (const auto& informer : holders) {
    loop_->view.sent_applies.remember({informer, target.key}, wanted, *stored,
                                      scope_of(target, field_manager));
  }
}

}  // namespace keelson::detail
