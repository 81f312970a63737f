#include <keelson/codec.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

const void* member_of(const void* object, const NamedMember& member) {
  return member.address(const_cast<void*>(object));  // NOLINT(*-const-cast): it writes nothing.
}

bool is_wanted_zero(const Json& json, Zeros zeros) {
  if (zeros == Zeros::none || json.is_null() || !is_empty_value(json)) return false;
  return zeros == Zeros::all || json.is_number() || json.is_bool();
}

}  // namespace

std::vector<NamedMember> name_members(std::span<const DeclaredMember> declared,
                                      NameLookup own_names) {
  std::vector<NamedMember> named;
  for (std::size_t row = 0; row < declared.size(); ++row) {
    const DeclaredMember& member = declared[row];
    std::string name{own_names(member.name)};
    if (name.empty()) name = member.owners_names(member.name);
    if (name.empty()) name = camel_case(member.name);
    std::erase_if(named, [&](const NamedMember& earlier) {
      return declared[earlier.row].inherited && earlier.name == name;
    });
    named.push_back({std::move(name), member.address, row});
  }
  return named;
}

std::vector<MemberReader> member_readers(std::span<const NamedMember> members,
                                         std::span<const ValueReader> readers) {
  std::vector<MemberReader> joined;
  joined.reserve(members.size());
  for (const NamedMember& member : members)
    joined.push_back({member.name, member.address, readers[member.row]});
  return joined;
}

Result<void> decode_members(std::span<const NamedMember> members,
                            std::span<const TreeDecoder> decoders, const Json& json, void* out) {
  if (!json.is_object()) return mismatch("an object", json);
  Result<void> outcome;
  for (const NamedMember& member : members) {
    const Json* found = json.get_object().if_contains(member.name);
    if (found == nullptr || found->is_null()) continue;
    const auto decoded = decoders[member.row](*found, member.address(out));
    if (!decoded && outcome) outcome = within_member(decoded.error(), member.name);
  }
  return outcome;
}

StructWriter::StructWriter(std::span<const NamedMember> members,
                           std::span<const ValueWriter> writers, const void* blank)
    : members_(members), writers_(writers), unset_by_default_(writers.size()) {
  for (const NamedMember& member : members) {
    const ValueWriter& writer = writers[member.row];
    if (writer.is_unset == nullptr || blank == nullptr) continue;
    const void* value = member_of(blank, member);
    unset_by_default_[member.row] = writer.is_unset(value, writer.write(value, Zeros::none));
  }
}

void StructWriter::write(const void* object, Zeros zeros, JsonObject& out) const {
  for (const NamedMember& member : members_) {
    const ValueWriter& writer = writers_[member.row];
    const void* value = member_of(object, member);
    Json json = writer.write(value, zeros);
    if (writer.is_unset == nullptr && json.is_null()) continue;
    const bool unset = unset_by_default_[member.row] && writer.is_unset(value, json);
    if (!unset || (!(writer.described && json.is_object()) && is_wanted_zero(json, zeros)))
      out.emplace(member.name, std::move(json));
  }
}

}  // namespace keelson::detail
