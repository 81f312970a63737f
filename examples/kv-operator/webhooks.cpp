#include "kv.hpp"

namespace kv {
namespace {

AdmissionVerdict complete(Admission<KeyValueStore>& admission) {
  std::optional<v1::Backup>& backup = admission.object.spec.backup;
  if (backup && backup->destination.empty() && !admission.key.name.empty())
    backup->destination = "s3://backups/" + admission.key.text();
  return AdmissionVerdict::allow();
}

AdmissionVerdict check(const Admission<KeyValueStore>& admission) {
  const v1::KeyValueStoreSpec& spec = admission.object.spec;
  // Its name is in those of a Service and a CronJob.
  const std::string& name = admission.object.metadata.name;
  if (name.size() > 45 || name.find('.') != std::string::npos || name.front() < 'a')
    return AdmissionVerdict::deny(
        "the name must be up to 45 letters, digits and dashes, a letter first");
  if (spec.backup && spec.backup->destination.empty())
    return AdmissionVerdict::deny("spec.backup.destination is needed with generateName");
  if (spec.pod_template.metadata.label(store_label))
    return AdmissionVerdict::deny("spec.podTemplate may not set the label " +
                                  std::string{store_label});
  if (admission.old_object && admission.old_object->spec.storage != spec.storage)
    return AdmissionVerdict::deny("spec.storage cannot be changed");
  if (spec.image.ends_with(":latest")) return AdmissionVerdict::allow().warn("pin the image's tag");
  return AdmissionVerdict::allow();
}

}  // namespace

Webhooks webhooks() {
  return Webhooks{}
      .mutate<KeyValueStore>("/complete", complete)
      .validate<KeyValueStore>("/check", check);
}

}  // namespace kv
