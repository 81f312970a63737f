#pragma once
#include "model/protobuf/wire.hpp"
#include "model/schema/api_schema.hpp"

/// \file
/// How the fields on the wire become the members of a JSON object.

namespace keelson::detail {

/// A field that is on the wire.
struct WireMember {
  const ApiField* row = nullptr;
  WireField first;
  std::string_view run;  ///< Each of its occurrences, tags included.
};

/// Whether the JSON has no member for it, although it is on the wire.
[[nodiscard]] inline bool is_omitted(const WireMember& member) {
  const ApiField& row = *member.row;
  if (member.first.integer != 0 || row.shape != FieldShape::one) return false;
  return row.presence == Presence::omit_zero ||
         (row.presence == Presence::omit_empty && row.type < FieldType::message);
}

/// Calls `each` with every field of `bytes` that the table has, until it gives false.
template <class Each>
bool for_each_member(const ApiMessage& message, std::string_view bytes, Each each) {
  WireReader reader{bytes};
  WireMember member;
  for (std::string_view start = bytes; reader.next(member.first); start = reader.rest()) {
    member.row = message.numbered(member.first.number);
    if (member.row == nullptr) continue;
    if (member.row->shape != FieldShape::one) {
      WireField again;
      for (WireReader ahead = reader; ahead.next(again) && again.number == member.first.number;)
        reader = ahead;
    }
    member.run = {start.data(), reader.rest().data()};
    if (!each(member)) return false;
  }
  return true;
}

}  // namespace keelson::detail
