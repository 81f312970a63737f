#include "actors/election/lease_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {

Result<void> check_election(const ElectionOptions& options) {
  if (options.shards < 1 || options.shards > max_shards) {
    return Error{Errc::bad_input, fmt::format("an election has from 1 to {} shards, not {}",
                                              max_shards, options.shards)};
  }
  if (options.max_held_shards < 1)
    return Error{Errc::bad_input, "max_held_shards must be at least 1"};
  constexpr std::size_t longest_name = 253;
  if (const std::string name = lease_names(options).back(); name.size() > longest_name) {
    return Error{Errc::bad_input,
                 fmt::format("the Lease name {} is over {} characters", name, longest_name)};
  }
  if (options.retry_period > Duration::zero() && options.lease_duration > options.renew_deadline &&
      options.renew_deadline > options.retry_period + options.retry_period / 5) {
    return {};
  }
  return Error{
      Errc::bad_input,
      "leader election needs lease duration > renew deadline > 1.2 x retry period > 0, not " +
          format_duration(options.lease_duration) + ", " + format_duration(options.renew_deadline) +
          " and " + format_duration(options.retry_period)};
}

void LeaseView::observe(const LeaseSpec& record, TimePoint now) {
  if (since_ && record == record_) return;
  record_ = record;
  since_ = now;
}

TimePoint LeaseView::free_from(const ElectionOptions& options) const {
  if (!since_ || record_.holder_identity.empty() || record_.holder_identity == options.identity)
    return TimePoint::min();
  if (!record_.lease_duration_seconds) return *since_ + options.lease_duration;
  return *since_ + std::chrono::seconds{*record_.lease_duration_seconds};
}

TimePoint LeaseView::unwanted_from(const ElectionOptions& options) const {
  if (!since_) return TimePoint::min();
  return std::max(free_from(options), *since_) + 2 * options.retry_period;
}

LeaseSpec claimed(const std::optional<LeaseSpec>& current, const ElectionOptions& options,
                  WallTime now) {
  const bool renewal = current && current->holder_identity == options.identity;
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(options.lease_duration).count();
  const std::int32_t transitions = current ? current->lease_transitions.value_or(0) : 0;
  return {
      .holder_identity = options.identity,
      .lease_duration_seconds =
          static_cast<std::int32_t>(std::min<std::int64_t>(seconds, INT32_MAX)),
      .acquire_time = renewal ? current->acquire_time : MicroTime{now},
      .renew_time = MicroTime{now},
      .lease_transitions = transitions + (current && !renewal && transitions < INT32_MAX ? 1 : 0)};
}

LeaseSpec released(const LeaseSpec& current, WallTime now) {
  return {.holder_identity = "",
          .lease_duration_seconds = 1,
          .acquire_time = MicroTime{now},
          .renew_time = MicroTime{now},
          .lease_transitions = current.lease_transitions};
}

std::optional<Sharding> declared_shards(const ObjectMeta& leader) {
  return Sharding::parse(leader.annotation(shards_annotation).value_or("1"));
}

std::optional<Sharding> shards_in_force(const Lease& leader) {
  const std::string& holder = leader.spec.holder_identity;
  if (!holder.empty() && leader.metadata.annotation(shards_author_annotation) != holder)
    return Sharding{};
  return declared_shards(leader.metadata);
}

bool must_outwait(std::optional<Sharding> declared, Sharding own) {
  return declared != own && declared != Sharding{};
}

Json shard_declaration(const ElectionOptions& options, bool changing) {
  const auto or_null = [needed = changing || options.shards > 1](const std::string& value) {
    return needed ? Json(value) : Json();
  };
  JsonObject metadata;
  metadata["labels"].emplace_object()[election_label] = or_null(election_label_value(options.name));
  JsonObject& annotations = metadata["annotations"].emplace_object();
  annotations[shards_annotation] =
      or_null(changing ? changing_shards : Sharding::of(options).text());
  annotations[shards_author_annotation] = or_null(options.identity);
  return metadata;
}

std::string shard_disagreement(const Lease& leader, const ElectionOptions& options) {
  const auto in_force = shards_in_force(leader);
  if (in_force == Sharding::of(options)) return "";
  if (!in_force) return "the number of shards is changing";
  return fmt::format("the number of shards is {} in the leader's Lease and {} in this replica",
                     in_force->text(), Sharding::of(options).text());
}

bool holder_is_impaired(const Lease& lease) {
  return lease.metadata.annotation(impaired_annotation) == lease.spec.holder_identity;
}

std::string_view successor_of(const Lease& leader) {
  return holder_is_impaired(leader) ? leader.metadata.annotation(successor_annotation).value_or("")
                                    : "";
}

JsonObject fitness_annotations(const ElectionOptions& options, Fitness fitness, bool renewal) {
  const bool unfit = fitness >= Fitness::impaired;
  JsonObject annotations;
  annotations[impaired_annotation] = unfit ? Json(options.identity) : Json();
  if (!unfit || !renewal) annotations[successor_annotation] = nullptr;
  return annotations;
}

}  // namespace keelson::detail
