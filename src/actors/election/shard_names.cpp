#include "actors/election/shard_names.hpp"

#include <fmt/format.h>

#include <charconv>

namespace keelson {
namespace {

/// 64-bit FNV-1a, and then MurmurHash3's finalizer, since FNV's low bits mix poorly.
std::uint64_t stable_hash(std::initializer_list<std::string_view> parts) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string_view part : parts) {
    for (const char byte : part) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  hash = (hash ^ (hash >> 33U)) * 0xff51afd7ed558ccd;
  hash = (hash ^ (hash >> 33U)) * 0xc4ceb9fe1a85ec53;
  return hash ^ (hash >> 33U);
}

}  // namespace

namespace detail {

std::string election_label_value(std::string_view election) {
  constexpr std::size_t longest_label = 63;
  if (election.size() <= longest_label) return std::string{election};
  return fmt::format("{}-{:016x}", election.substr(0, 46), stable_hash({election}));
}

std::string slot_name(std::string_view election, Slot slot) {
  return fmt::format("{}-{}-{}", election, slot.sort == Slot::Sort::shard ? "shard" : "replica",
                     slot.index);
}

std::optional<Slot> slot_named(std::string_view election, std::string_view name) {
  const std::string_view digits = name.substr(name.rfind('-') + 1);
  std::size_t index = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), index);
  for (const Slot::Sort sort : {Slot::Sort::shard, Slot::Sort::seat}) {
    if (slot_name(election, {sort, index}) == name) return Slot{sort, index};
  }
  return std::nullopt;
}

}  // namespace detail

std::size_t shard_of(const Key& key, std::size_t shards) {
  return shards > 1 ? stable_hash({key.ns, "/", key.name}) % shards : 0;
}

std::vector<std::string> lease_names(const ElectionOptions& options) {
  using Sort = detail::Slot::Sort;
  std::vector<std::string> names{options.name};
  if (options.shards <= 1) return names;
  for (const Sort sort : {Sort::shard, Sort::seat}) {
    for (std::size_t index = 0; index < options.shards; ++index)
      names.push_back(detail::slot_name(options.name, {sort, index}));
  }
  return names;
}

}  // namespace keelson
