#include "model/schema/api_schema.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace keelson::detail {

const ApiField* ApiMessage::field(std::string_view json_name) const {
  const auto found = std::ranges::find(fields, json_name, &ApiField::name);
  return found == fields.end() || json_name.empty() ? nullptr : &*found;
}

const ApiField* ApiMessage::flat_field(std::string_view json_name) const {
  for (const ApiField& row : fields) {
    if (row.presence != Presence::inlined) {
      if (row.name == json_name) return &row;
    } else if (const ApiField* inner = row.message->flat_field(json_name)) {
      return inner;
    }
  }
  return nullptr;
}

const ApiMessage* message_of(const Kind& kind) {
  const auto order = [](const auto& one) {
    return std::tuple<std::string_view, std::string_view, std::string_view>{one.group, one.version,
                                                                            one.name};
  };
  const auto found = std::ranges::lower_bound(api_kinds(), order(kind), {}, order);
  return found != api_kinds().end() && order(*found) == order(kind) ? found->message : nullptr;
}

const ApiMessage& message_named(std::string_view name) {
  const auto found = std::ranges::lower_bound(api_messages(), name, {}, &ApiMessage::name);
  if (found == api_messages().end() || (*found)->name != name)
    throw std::logic_error{"the field table has no " + std::string{name}};
  return **found;
}

const Kind* type_in_json(const ApiField& field) {
  if (field.name != "volumeClaimTemplates") return nullptr;
  static const Kind claim{"v1", "PersistentVolumeClaim"};
  return &claim;
}

}  // namespace keelson::detail
