#include "actors/reconcile/own_write.hpp"

#include "model/json/json_picker.hpp"
#include "model/object/resource_version.hpp"

namespace keelson::detail {
namespace {

struct ReplyMetadata {
  std::string uid;
  std::string version;
  bool deleting = false;
  bool nothing_holds_it = false;
};

ReplyMetadata metadata_in(std::string_view reply) {
  thread_local JsonPicker picker{{"/metadata", "/metadata/uid", "/metadata/resourceVersion",
                                  "/metadata/deletionTimestamp", "/metadata/finalizers",
                                  "/metadata/deletionGracePeriodSeconds"}};
  picker.pick_until(reply, 0);
  std::string scratch;
  return {.uid = std::string{unquote(picker[1], scratch)},
          .version = std::string{unquote(picker[2], scratch)},
          .deleting = !picker[3].empty(),
          .nothing_holds_it = (picker[4].empty() || picker[4] == "[]") && picker[5] == "0"};
}

}  // namespace

bool OwnWrite::shown_by(const Entry* entry, std::uint64_t cache_version) const {
  if (fate == Fate::unknown) return false;
  if (fate != Fate::stored && entry == nullptr) return true;
  if (fate != Fate::stored && entry->uid() == uid) return fate == Fate::doomed && entry->deleting();
  if (version.empty() || (entry != nullptr && entry->resource_version() == version)) return true;
  const auto written = version_number(version);
  return (written && cache_version >= *written) ||
         (entry != nullptr && version_precedes(version, entry->resource_version()));
}

OwnWrite after_change(std::string_view reply) {
  ReplyMetadata metadata = metadata_in(reply);
  if (metadata.version.empty()) return {};
  // Taking off the last finalizer deletes the object, yet the reply still has the old version.
  const bool gone = metadata.deleting && metadata.nothing_holds_it;
  return {gone ? OwnWrite::Fate::gone : OwnWrite::Fate::stored, std::move(metadata.uid),
          std::move(metadata.version)};
}

OwnWrite after_removal(std::string_view reply) {
  ReplyMetadata metadata = metadata_in(reply);
  if (metadata.uid.empty()) {
    const auto status = parse_json(reply);
    const std::string_view uid = status ? string_at(*status, "/details/uid") : "";
    return uid.empty() ? OwnWrite{} : OwnWrite{OwnWrite::Fate::gone, std::string{uid}, ""};
  }
  const bool held = metadata.deleting && !metadata.nothing_holds_it;
  return {held ? OwnWrite::Fate::stored : OwnWrite::Fate::gone, std::move(metadata.uid),
          std::move(metadata.version)};
}

}  // namespace keelson::detail
