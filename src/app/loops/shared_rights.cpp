#include "app/loops/shared_rights.hpp"

namespace keelson::app {
namespace {

Rights request_rights(const std::string& subresource, Verb verb, std::set<std::string> signers) {
  using enum Verb;
  const std::string group = "certificates.k8s.io";
  const std::string requests = "certificatesigningrequests";
  Rights rights{{Place::cluster(), group, requests, {get, list, watch}},
                {Place::cluster(), group, requests + '/' + subresource, {update}}};
  // No request has an empty signer name, and a rule with no names would be for every signer.
  signers.erase("");
  if (!signers.empty()) {
    rights.push_back({Place::cluster(), group, "signers", {verb}, std::move(signers)});
  }
  return rights;
}

}  // namespace

Rights approver_rights(std::set<std::string> signers) {
  return request_rights("approval", Verb::approve, std::move(signers));
}

Rights signer_rights(std::set<std::string> signers) {
  return request_rights("status", Verb::sign, std::move(signers));
}

Rights owner_rights(const Place& place, const std::string& group, const std::string& resource) {
  using enum Verb;
  return {{place, group, resource, {get, list, watch}},
          {place, group, resource + "/finalizers", {update}}};
}

Rights child_rights(std::string group, std::string resource) {
  using enum Verb;
  return {
      {Place::watched(), std::move(group), std::move(resource), {get, list, watch, create, patch}}};
}

Rights warning_rights(const Place& place) {
  return {{place, "events.k8s.io", "events", {Verb::get, Verb::create}}};
}

}  // namespace keelson::app
