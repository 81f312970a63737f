#include "actors/rbac/declared_rights.hpp"

#include "model/schema/api_schema.hpp"
#include "model/schema/resource_names.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {
namespace {

void add_in_each(rbac::Rights& rights, rbac::Right right,
                 const std::vector<std::string>& namespaces) {
  if (namespaces.empty()) rights.push_back(right);
  for (const std::string& ns : namespaces) rights.emplace_back(right).ns = ns;
}

}  // namespace

std::string name_in_selector(std::string_view fields) {
  std::vector<std::string> terms{""};
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (fields[at] == ',') {
      terms.emplace_back();
    } else {
      terms.back() += fields[fields[at] == '\\' && at + 1 < fields.size() ? ++at : at];
    }
  }
  for (const std::string_view opening : {"metadata.name==", "metadata.name="}) {
    for (const std::string& term : terms) {
      if (term.starts_with(opening)) return term.substr(opening.size());
    }
  }
  return {};
}

void DeclaredRights::describe(const Resource& resource) {
  if (resource.plural.empty()) return;
  std::erase_if(described_,
                [&](const Resource& old) { return old.kind.same_objects(resource.kind); });
  described_.push_back(resource);
}

Result<Resource> DeclaredRights::resource_of(const Kind& kind) const {
  const auto found = std::ranges::find_if(
      described_, [&](const Resource& known) { return known.kind.same_objects(kind); });
  auto resource = found != described_.end() ? *found : built_in_resource(kind);
  if (resource) {
    resource->kind = kind;
    return std::move(*resource);
  }
  return Error{Errc::bad_input,
               fmt::format("the plural of {} is not known: list it among the operator's "
                           "definitions, or give its struct `static constexpr std::string_view "
                           "plural = \"{}\";`, or call Manager::describe",
                           kind.text(), conventional_plural(kind.name))};
}

std::optional<Kind> DeclaredRights::kind_of(std::string_view group, std::string_view plural) const {
  for (const Resource& known : described_) {
    if (known.kind.group == group && known.plural == plural) return known.kind;
  }
  for (const ApiKind& known : api_kinds()) {
    if (known.group != group || conventional_plural(known.name) != plural) continue;
    Kind kind{known.version, known.name};
    kind.group = group;
    return kind;
  }
  return std::nullopt;
}

std::vector<Kind> DeclaredRights::kinds() const {
  std::set<Kind> all;
  for (const Grant& grant : grants_) all.insert(grant.kind);
  return {all.begin(), all.end()};
}

void DeclaredRights::grant(Kind kind, rbac::Verbs verbs, rbac::Only only) {
  grants_.push_back({std::move(kind), std::move(verbs), std::move(only.subresource),
                     only.ns.empty() ? namespaces_ : std::vector{only.ns}, std::move(only.names)});
}

void DeclaredRights::grant(const Informer& watched, rbac::Verbs verbs, std::string subresource) {
  Grant grant{watched.kind(), std::move(verbs), std::move(subresource), watched.watch().namespaces};
  if (std::string name = name_in_selector(watched.watch().fields); !name.empty())
    grant.names.insert(std::move(name));
  grants_.push_back(std::move(grant));
}

void DeclaredRights::grant_events(const Informer* watched) {
  events_.push_back(watched == nullptr ? EventGrant{std::nullopt, namespaces_}
                                       : EventGrant{watched->kind(), watched->watch().namespaces});
}

void DeclaredRights::grant_get_where_written() {
  for (Grant grant : std::vector{grants_}) {
    const bool writes = grant.verbs.contains(rbac::update) || grant.verbs.contains(rbac::patch);
    if (!writes || grant.subresource == "finalizers") continue;
    if (grant.subresource == "status" || grant.subresource == "approval") grant.subresource.clear();
    grant.verbs = {rbac::get};
    grants_.push_back(std::move(grant));
  }
}

Result<rbac::Rights> DeclaredRights::rights() const {
  rbac::Rights rights = literal_;
  for (const Grant& grant : grants_) {
    const auto resource = resource_of(grant.kind);
    if (!resource) return resource.error();
    rbac::Right right{grant.kind.group, resource->plural, grant.verbs, grant.names};
    if (!grant.subresource.empty()) right.resource += '/' + grant.subresource;
    // A WebSocket is opened with a GET, for which Kubernetes asks `create` as well since 1.35.
    if (right.resource == "pods/exec" || right.resource == "pods/attach" ||
        right.resource == "pods/portforward")
      right.verbs.insert({rbac::get, rbac::create});
    add_in_each(rights, std::move(right),
                resource->namespaced ? grant.namespaces : std::vector<std::string>{});
  }
  for (const EventGrant& grant : events_) {
    const auto regarding =
        grant.regarding ? resource_of(*grant.regarding) : Resource{.namespaced = true};
    if (!regarding) return regarding.error();
    add_in_each(rights, {"events.k8s.io", "events", {rbac::create, rbac::patch}},
                regarding->namespaced ? grant.namespaces : std::vector<std::string>{"default"});
  }
  return rights;
}

}  // namespace keelson::detail
