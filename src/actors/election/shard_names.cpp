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

constexpr std::string_view by_namespace_suffix = " by namespace";

Sharding Sharding::of(const ElectionOptions& options) {
  return {options.shards, options.shards > 1 ? options.shard_by : ShardBy::key};
}

std::optional<Sharding> Sharding::parse(std::string_view text) {
  Sharding read{.count = 0, .by = text.ends_with(by_namespace_suffix) ? ShardBy::ns : ShardBy::key};
  if (read.by == ShardBy::ns) text.remove_suffix(by_namespace_suffix.size());
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, read.count).ptr != end || read.count == 0)
    return std::nullopt;
  return read;
}

std::string Sharding::text() const {
  return fmt::format("{}{}", count, by == ShardBy::ns ? by_namespace_suffix : "");
}

std::size_t Sharding::shard_of(const Key& key) const {
  return by == ShardBy::ns && !key.ns.empty() ? shard_of_namespace(key.ns, count)
                                              : keelson::shard_of(key, count);
}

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

std::size_t shard_of_namespace(std::string_view ns, std::size_t shards) {
  if (shards <= 1) return 0;
  constexpr std::size_t most_digits = 9;
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::size_t end = ns.size();
  while (end > 0 && !is_digit(ns[end - 1])) --end;
  std::size_t start = end;
  while (start > 0 && end - start < most_digits && is_digit(ns[start - 1])) --start;
  std::size_t number = 0;
  std::from_chars(ns.data() + start, ns.data() + end, number);
  // Each run of `shards` numbers starts from a shard of its own, or every tenth name would clump.
  const std::string run = std::to_string(number / shards);
  return (stable_hash({ns.substr(0, start), run, ns.substr(end)}) % shards + number) % shards;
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
