#include "actors/reconcile/reconcile_scope.hpp"

#include "actors/reconcile/fresh_reads.hpp"
#include "model/patch/idle_apply.hpp"
#include "net/client/status.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

std::string apply_slot(const Target& target, std::string_view field_manager) {
  return target.subresource + '/' + std::string{field_manager};
}

std::size_t request_hash(const Json& wanted) { return std::hash<std::string>{}(to_text(wanted)); }

}  // namespace

LoopContext::LoopContext(std::string loop_name, Services shared, ControllerOptions settings,
                         const std::vector<std::shared_ptr<Informer>>& own, Readers reader_bit)
    : name(std::move(loop_name)),
      services(std::move(shared)),
      options(std::move(settings)),
      reader(reader_bit) {
  ClientOptions mine = client().options;
  if (!options.field_manager.empty()) mine.field_manager = options.field_manager;
  mine.max_connections = options.concurrency;
  mine.rate = options.rate;
  mine.log = mine.log.with("controller", name);
  services.client = ClientAccess::fork(services.client, std::move(mine));

  std::ranges::sort(services.informers, {}, [&own](const auto& informer) {
    return std::pair{std::ranges::find(own, informer) - own.begin(), informer->name()};
  });
}

Result<void> ReconcileScope::admit() const {
  return term_ ? term_->admit() : loop_->services.admit();
}

void ReconcileScope::record(const Kind& kind, const Key& object, const OwnWrite& write) const {
  for (const auto& informer : loop_->services.informers) {
    if (!informer->kind().same_objects(kind) || informer->partition_of(object.ns) == nullptr)
      continue;
    loop_->writes.record(key_, *informer, {.object = object, .write = write, .when = loop_->now()});
  }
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
      std::ranges::none_of(loop_->services.informers, watches_it))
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

std::vector<Informer*> ReconcileScope::holders_of(const Target& target) const {
  std::vector<Informer*> holders;
  for (const auto& informer : loop_->services.informers) {
    if (!informer->kind().same_objects(target.resource->kind) || informer->watch().metadata_only)
      continue;
    const Ref<Resource> served = informer->resource();
    if (served && served->kind == target.resource->kind &&
        informer->partition_of(target.key.ns) != nullptr) {
      holders.push_back(informer.get());
    }
  }
  return holders;
}

Ref<Entry> ReconcileScope::cached_at(const Target& target, std::string_view version) {
  for (const Informer* informer : holders_of(target)) {
    Ref<Entry> entry = informer->table().find(target.key.ns, target.key.name);
    if (entry && entry->readable() && entry->resource_version() == version) return entry;
  }
  return nullptr;
}

Task<std::optional<std::string>> ReconcileScope::idle_apply(const Target* target,
                                                            const Json* wanted,
                                                            std::string field_manager) {
  if (!loop_->options.skip_idle_applies || target->key.name.empty()) co_return std::nullopt;
  for (Informer* informer : holders_of(*target)) {
    // A watch that is down cannot tell of drift.
    if (!informer->synced().is_open() || informer->failure()) continue;
    const auto entry = co_await find_fresh(this, informer, target->key, Reach::cache_only);
    if (!entry || !*entry) continue;
    auto text = (*entry)->json();
    if (!text) continue;
    if (loop_->writes.repeats_apply(*informer, **entry, apply_slot(*target, field_manager),
                                    request_hash(*wanted))) {
      co_return std::move(*text);
    }
    auto live = parse_json(*text);
    const auto records = parse_json((*entry)->applied_fields());
    const ApplyScope scope{field_manager, target->subresource,
                           target->resource->has_subresource("status")};
    if (live && records && apply_is_idle(*wanted, std::move(*live), *records, scope))
      co_return std::move(*text);
    break;
  }
  co_return std::nullopt;
}

void ReconcileScope::applied(const Target& target, const Json& wanted,
                             std::string_view field_manager, std::string_view reply) {
  if (!loop_->options.skip_idle_applies) return;
  for (const Informer* informer : holders_of(target)) {
    OwnWrite write = after_change(reply);
    loop_->writes.remember_apply(
        *informer, target.key, apply_slot(target, field_manager),
        {request_hash(wanted), std::move(write.uid), std::move(write.version)});
  }
}

}  // namespace keelson::detail
