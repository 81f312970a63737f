#include "site.hpp"

namespace sites {
namespace {

using namespace keelson;

AdmissionVerdict default_site(Admission<Site>& admission) {
  Site& site = admission.object;
  if (site.spec.host.empty() && !site.metadata.name.empty()) {
    site.spec.host = site.metadata.name + "." + admission.key.ns + ".example.com";
  }
  return AdmissionVerdict::allow();
}

AdmissionVerdict check_site(const Admission<Site>& admission) {
  const SiteSpec& spec = admission.object.spec;
  if (spec.host.empty()) return AdmissionVerdict::deny("spec.host is needed with generateName");
  if (admission.old_object && !admission.old_object->spec.host.empty() &&
      admission.old_object->spec.host != spec.host) {
    return AdmissionVerdict::deny("spec.host cannot be changed");
  }
  if (spec.image.ends_with(":latest")) return AdmissionVerdict::allow().warn("pin the image's tag");
  return AdmissionVerdict::allow();
}

}  // namespace

Webhooks webhooks() {
  return Webhooks{}
      .mutate<Site>("/default-site", default_site)
      .validate<Site>("/check-site", check_site);
}

}  // namespace sites
