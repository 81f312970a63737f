#include "app/deploy/rights.hpp"

namespace keelson::app {

std::string_view spelling_of(Verb verb) {
  switch (verb) {
    case Verb::get: return "get";
    case Verb::list: return "list";
    case Verb::watch: return "watch";
    case Verb::create: return "create";
    case Verb::update: return "update";
    case Verb::patch: return "patch";
    case Verb::remove: return "delete";
    case Verb::approve: return "approve";
    case Verb::sign: break;
  }
  return "sign";
}

Rights operator+(Rights rights, const Rights& more) {
  rights.insert(rights.end(), more.begin(), more.end());
  return rights;
}

Rights event_rights(const Place& place) {
  return {{place, "events.k8s.io", "events", {Verb::create, Verb::patch}}};
}

Rights lease_rights(const ElectionOptions& election) {
  using enum Verb;
  const Place home = Place::in(election.ns);
  const std::string group = "coordination.k8s.io";
  const std::vector<std::string> own = lease_names(election);
  const std::set<std::string> names{own.begin(), own.end()};
  if (election.shards == 1) {
    return {{home, group, "leases", {create}},
            {home, group, "leases", {get, list, watch, update}, names}};
  }
  // Replicas find each other's Leases by a label, and RBAC cannot confine that to names.
  return {{home, group, "leases", {list, watch, create}},
          {home, group, "leases", {get, update, remove}, names}};
}

}  // namespace keelson::app
