#include "actors/reconcile/apply_history.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/container_hash/hash.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::chrono::minutes apply_sweep_interval{1};
constexpr std::chrono::minutes uncached_claim_lifetime{30};
constexpr std::size_t longest_field_manager = 128;

void mix(std::size_t& hash, std::string_view name, const Json* value) {
  // A server before 1.34 writes this in a reply's templates, and a cache of protobuf lacks it.
  if (name == "creationTimestamp" && value != nullptr && value->is_null()) return;
  boost::hash_combine(hash, std::hash<std::string_view>{}(name));
  if (value == nullptr) return;
  boost::hash_combine(hash, value->kind());
  if (const JsonObject* members = value->if_object()) {
    for (const auto& member : *members) mix(hash, member.key(), &member.value());
  } else if (const JsonArray* elements = value->if_array()) {
    for (const Json& element : *elements) mix(hash, "", &element);
  } else if (value->is_string()) {
    boost::hash_combine(hash, std::hash<std::string_view>{}(value->get_string()));
  } else {
    boost::hash_combine(hash, std::hash<std::string>{}(to_text(*value)));
  }
  boost::hash_combine(hash, '}');
}

const JsonObject& members_of(const Json* value) {
  static const JsonObject none;
  return value != nullptr && value->is_object() ? value->get_object() : none;
}

std::string slot_of(const ApplyScope& scope) {
  return fmt::format("{}/{}", scope.subresource, scope.field_manager);
}

}  // namespace

std::size_t hash_of_body(const Json& wanted) {
  std::size_t hash = 0;
  for (const auto& member : members_of(&wanted)) {
    if (member.key() != "metadata") mix(hash, member.key(), &member.value());
  }
  for (const auto& member : members_of(find_at(wanted, "/metadata"))) {
    if (member.key() != "resourceVersion") mix(hash, member.key(), &member.value());
  }
  return hash;
}

std::size_t hash_of_effect(const Json& wanted, const Json& live, const ApplyScope& scope) {
  std::size_t hash = 0;
  const JsonObject& metadata = members_of(find_at(live, "/metadata"));
  mix(hash, "uid", metadata.if_contains("uid"));
  if (scope.subresource == "status") {
    mix(hash, "status", find_at(live, "/status"));
    return hash;
  }
  if (!scope.subresource.empty()) mix(hash, "version", metadata.if_contains("resourceVersion"));
  for (const auto& member : members_of(&live)) {
    const std::string_view name = member.key();
    if (name == "kind" || name == "apiVersion" || name == "metadata") continue;
    if (name != "status" || !scope.status_is_apart) mix(hash, name, &member.value());
  }
  for (const auto& member : members_of(find_at(wanted, "/metadata"))) {
    if (member.key() == "resourceVersion") continue;
    const Json* stored = metadata.if_contains(member.key());
    if (!member.value().is_object()) mix(hash, member.key(), stored);
    for (const auto& pair : members_of(&member.value()))
      mix(hash, pair.key(), members_of(stored).if_contains(pair.key()));
  }
  return hash;
}

void SentApplies::remember(const Place& place, const Json& wanted, const Json& reply,
                           const ApplyScope& scope) {
  const Sent sent{hash_of_body(wanted), hash_of_effect(wanted, reply, scope)};
  const std::scoped_lock lock{mutex_};
  sent_[{place, slot_of(scope)}] = sent;
}

bool SentApplies::repeats(const Place& place, const Json& wanted, const Json& live,
                          const ApplyScope& scope) const {
  // A precondition that would fail must be sent, so that the caller hears of it.
  const std::string_view expected = string_at(wanted, "/metadata/resourceVersion");
  if (!expected.empty() && expected != string_at(live, "/metadata/resourceVersion")) return false;
  const std::scoped_lock lock{mutex_};
  const auto found = sent_.find({place, slot_of(scope)});
  return found != sent_.end() && found->second.body == hash_of_body(wanted) &&
         found->second.effect == hash_of_effect(wanted, live, scope);
}

void SentApplies::sweep(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  if (now < next_sweep_) return;
  next_sweep_ = now + apply_sweep_interval;
  std::erase_if(sent_, [](const auto& one) {
    const auto& [informer, object] = one.first.first;
    return informer->dropped() || !informer->find(object.ns, object.name);
  });
}

bool SharedFieldManager::claim(Part part, const std::string& loop, std::size_t body,
                               TimePoint now) {
  const std::scoped_lock lock{mutex_};
  Claim& claim = claims_.try_emplace(std::move(part), Claim{.loop = loop}).first->second;
  claim.used = now;
  if (claim.loop == loop) claim.body = body;
  return claim.body == body;
}

void SharedFieldManager::sweep(const Informers& informers, TimePoint now) {
  const std::scoped_lock lock{mutex_};
  if (now < next_sweep_) return;
  next_sweep_ = now + apply_sweep_interval;
  std::erase_if(claims_, [&](const auto& one) {
    const Part& part = one.first;
    return now - one.second.used > uncached_claim_lifetime &&
           std::ranges::none_of(informers, [&](const auto& informer) {
             return informer->kind().same_objects(part.kind) &&
                    informer->find(part.object.ns, part.object.name);
           });
  });
}

std::string own_field_manager(std::string_view manager, std::string_view loop) {
  const std::string_view kept = truncate_utf8(loop, longest_field_manager / 2);
  return fmt::format("{}/{}", truncate_utf8(manager, longest_field_manager - kept.size() - 1),
                     kept);
}

}  // namespace keelson::detail
