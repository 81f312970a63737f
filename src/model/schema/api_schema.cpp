#include "model/schema/api_schema.hpp"

#include <algorithm>

namespace keelson::detail {

const ApiField* ApiMessage::field(std::string_view json_name) const {
  const auto found = std::ranges::find(fields, json_name, &ApiField::name);
  return found == fields.end() || json_name.empty() ? nullptr : &*found;
}

const ApiMessage* message_of(const Kind& kind) {
  for (const ApiKind& known : api_kinds()) {
    if (known.name == kind.name && known.group == kind.group && known.version == kind.version)
      return known.message;
  }
  return nullptr;
}

const Kind* type_in_json(const ApiField& field) {
  if (field.name != "volumeClaimTemplates") return nullptr;
  static const Kind claim{"v1", "PersistentVolumeClaim"};
  return &claim;
}

}  // namespace keelson::detail
