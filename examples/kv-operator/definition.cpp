#include "kv.hpp"

namespace kv {
namespace {

using Spec = v1::KeyValueStoreSpec;
using Status = v1::KeyValueStoreStatus;
using OldSpec = v1alpha1::KeyValueStoreSpec;

// v1alpha1 has no place for most of the spec, so an edit through it carries that in an annotation.
constexpr const char* kept_spec = "kv.example.com/v1-spec";

void to_v1alpha1(const KeyValueStore& from, v1alpha1::KeyValueStore& to) {
  to.metadata.annotations[kept_spec] = to_text(to_json(from.spec));
  to.spec = {.image = from.spec.image, .size = from.spec.replicas, .disk = from.spec.storage.size};
  to.status = from.status;
}

Result<void> to_v1(const v1alpha1::KeyValueStore& from, KeyValueStore& to) {
  auto kept = from_text<Spec>(from.metadata.annotation(kept_spec).value_or("{}"));
  if (!kept) return kept.error().during(kept_spec);
  to.metadata.annotations.erase(kept_spec);
  to.spec = std::move(*kept);
  to.spec.image = from.spec.image;
  to.spec.replicas = from.spec.size;
  to.spec.storage.size = from.spec.disk;
  to.status = from.status;
  return {};
}

}  // namespace

Crd<KeyValueStore> definition() {
  Crd<v1alpha1::KeyValueStore> old{"A replicated key-value store."};
  old.member(&OldSpec::image).required();
  old.member(&OldSpec::size).one_of({1, 3, 5, 7, 9});
  old.deprecated("use kv.example.com/v1");

  Crd<KeyValueStore> crd{"A replicated key-value store."};
  crd.member(&Spec::image, "The server's image.").required();
  crd.member(&Spec::replicas, "How many members it has.")
      .minimum(1)
      .maximum(9)
      .rule("self % 2 == 1", "a quorum needs an odd number");
  crd.member(&Spec::sync, "When a write reaches the disk.");
  crd.member(&Spec::storage, "Each member's volume.");
  crd.member(&Spec::config, "The server's options.").max_items(64).elements().max_length(256);
  crd.member(&Spec::backup, "If set, backups are taken on a schedule.");
  crd.member(&Spec::restart_at, "Change this to restart the members, one at a time.");
  crd.member(&Spec::pod_template, "Merged over the members' Pods, whose container is `server`.");
  crd.member(&v1::Backup::schedule, "In cron's format.").required().pattern(R"(^(\S+ ){4}\S+$)");
  crd.member(&v1::Backup::destination, "A URL. By default, one made from the store's name.");
  crd.member(&v1::Backup::keep, "How many are kept.").minimum(1);
  return crd.short_names({"kvs"})
      .scale(&Spec::replicas, &Status::replicas, &Status::selector)
      .column("Members", &Spec::replicas)
      .column("Serving", &Status::ready_replicas)
      .condition_column("Ready")
      .column("Image", &Spec::image, ColumnWidth::wide)
      .also_serves(old, to_v1, to_v1alpha1);
}

}  // namespace kv
