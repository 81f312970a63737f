#include "actors/election/shard_elector.hpp"

#include "actors/election/lease_io.hpp"
#include "net/client/client_core.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::size_t shard_connections = 4;

ListOptions leases_of(const ElectionOptions& election) {
  return {.ns = election.ns,
          .labels = fmt::format("{}={}", election_label, election_label_value(election.name))};
}

/// Deletes the Lease only if it is as it was seen. One that has gone already is no error.
Task<Result<void>> remove_unchanged(Client client, Lease lease) {
  const DeleteOptions unchanged{.resource_version = lease.metadata.resource_version};
  auto removed = co_await client.remove(ref_of(lease), unchanged);
  co_return removed.is(Errc::not_found) ? Result<void>{} : removed;
}

}  // namespace

ShardElector::ShardElector(const Client& client, Setup setup)
    : setup_(std::move(setup)),
      client_(lease_client(client, setup_.election, shard_connections)),
      clock_(ClientAccess::core(client_)->options.clock),
      log_(ClientAccess::core(client_)->options.log),
      plan_(setup_.election),
      held_(setup_.election.shards) {
  const Metrics& metrics = ClientAccess::core(client_)->options.metrics;
  MetricLabels labels{{"name", setup_.election.name}};
  replicas_ = metrics.gauge("keelson_shard_replicas", "Replicas that share the shards.", labels);
  lost_ = metrics.counter("keelson_shards_lost_total",
                          "Shards that this process lost, rather than handed over.", labels);
  for (std::size_t shard = 0; shard < held_.size(); ++shard) {
    labels["shard"] = std::to_string(shard);
    held_[shard].gauge =
        metrics.gauge("keelson_shard_held", "1 while this process holds the shard.", labels);
  }
}

void ShardElector::leave() {
  leaving_ = true;
  setup_.nudge.open();
}

void ShardElector::leave_now() {
  leaving_ = true;
  hurried_ = true;
  setup_.nudge.open();
}

Task<Result<void>> ShardElector::run() {
  Watch which{.namespaces = {setup_.election.ns}, .labels = leases_of(setup_.election).labels};
  Predicate news = field_changed("/spec/holderIdentity") || field_changed("/metadata/annotations");
  auto outcome =
      co_await with_lease_watch(client_, std::move(which), std::move(news), setup_.nudge, keep());
  for (std::size_t shard = 0; shard < held_.size(); ++shard) drop(shard);
  publish();
  co_return outcome;
}

Task<Result<void>> ShardElector::keep() {
  for (TimePoint next_renewal = TimePoint::min();;) {
    const bool leaving = leaving_;
    review_terms();
    const bool last =
        leaving && (hurried_ || std::ranges::count(phases(), ShardPhase::draining) == 0);
    const TimePoint now = clock_->now();
    const bool renewal_due = now >= next_renewal;
    if (renewal_due) {
      next_renewal = now + setup_.election.retry_period;
      if (!std::exchange(troubled_, false)) complaints_.clear();
    }
    const TimePoint limit = std::min(next_deadline(), now + setup_.election.renew_deadline);
    auto outcome = co_await with_timeout(limit - now, round(renewal_due), clock_);
    if (outcome.is(Errc::cancelled)) co_return outcome;
    if (!outcome) complain(outcome.error());
    publish();
    if (last) co_return Result<void>{};
    const TimePoint next = std::min({next_renewal, next_deadline(), plan_.next_expiry(now)});
    if (auto paused = co_await pause_until(next, setup_.nudge, clock_); !paused) co_return paused;
  }
}

Task<Result<void>> ShardElector::round(bool renewal_due) {
  // Terms count from before the list. Other replicas count from no earlier: for a shard from when
  // they see its renewal, and for another number of shards from when they write that it changes.
  const TimePoint asked = clock_->now();
  const auto leases = co_await client_.list<Lease>(leases_of(setup_.election));
  if (!leases) co_return leases.error();
  const TimePoint now = clock_->now();
  plan_.observe(*leases, now);
  if (plan_.in_force())
    setup_.election_state->member.extend_to(asked + setup_.election.renew_deadline);
  const std::size_t replicas = plan_.in_force() ? plan_.replicas(now).size() : 0;
  setup_.election_state->set_replicas(replicas);
  replicas_.set(static_cast<double>(replicas));

  const Fitness fitness = setup_.fitness();
  warm_ = warm_ || fitness != Fitness::starting;
  impaired_ = fitness == Fitness::impaired;
  const ReplicaState replica{.phases = phases(),
                             .willing = warm_ && fitness != Fitness::unable && !leaving_,
                             .renewal_due = renewal_due,
                             .impaired = impaired_};
  const Executor strand = co_await boost::asio::this_coro::executor;
  const TaskGroup writes;
  for (const auto& [verb, slot] : plan_.moves(replica, now)) {
    switch (verb) {
      case ShardMove::Verb::claim: writes.spawn(strand, claim(slot, asked)); break;
      case ShardMove::Verb::remove: writes.spawn(strand, remove(slot)); break;
      case ShardMove::Verb::hand_over: hand_over(slot.index); break;
      case ShardMove::Verb::forfeit: forfeit(slot.index, "its Lease was taken or deleted"); break;
    }
  }
  publish();
  co_return co_await writes.join();
}

Task<Result<void>> ShardElector::claim(Slot slot, TimePoint asked) {
  const ElectionOptions& election = setup_.election;
  const Lease* seen = plan_.lease(slot);
  Lease wanted{.metadata = {.name = slot_name(election.name, slot),
                            .ns = election.ns,
                            .labels = {{election_label, election_label_value(election.name)}}}};
  if (seen != nullptr) wanted = *seen;
  const bool renewal = wanted.spec.holder_identity == election.identity;
  wanted.spec = claimed(seen != nullptr ? std::optional{seen->spec} : std::nullopt, election,
                        clock_->wall_time());
  wanted.metadata.annotations.erase(impaired_annotation);
  if (impaired_ && slot.sort == Slot::Sort::seat)
    wanted.metadata.annotations[impaired_annotation] = election.identity;
  const Object object{to_json(wanted)};
  auto storing = seen != nullptr ? client_.update(object) : client_.create(object);
  if (const auto stored = co_await std::move(storing); !stored) {
    complain(stored.error());
    if (stored.is(Errc::already_exists)) co_await check_label(wanted.key());
  } else if (slot.sort == Slot::Sort::seat) {
    if (!renewal) setup_.nudge.open();
  } else if (auto& term = held_[slot.index].term) {
    term->extend_to(asked + election.renew_deadline);
  } else {
    term =
        std::make_shared<Term>(slot.index, clock_, asked + election.renew_deadline, setup_.nudge);
    changed_ = true;
  }
  co_return Result<void>{};
}

Task<void> ShardElector::check_label(Key lease) {
  const std::string wanted = election_label_value(setup_.election.name);
  const auto found = co_await client_.get<Lease>(lease);
  if (!found || found->metadata.label(election_label) == wanted) co_return;
  complain({Errc::invalid, fmt::format("Lease {} is in the way: it lacks the label {}={}",
                                       lease.text(), election_label, wanted)});
}

Task<Result<void>> ShardElector::remove(Slot slot) {
  if (out_of_reach_.contains(slot)) co_return Result<void>{};
  const bool current = slot.index < held_.size();
  if (slot.sort == Slot::Sort::shard && current) drop(slot.index);
  const auto removed = co_await remove_unchanged(client_, *plan_.lease(slot));
  if (!removed) complain(removed.error());
  if (removed.is(Errc::forbidden) && !current) out_of_reach_.insert(slot);
  co_return Result<void>{};
}

void ShardElector::review_terms() {
  const TimePoint now = clock_->now();
  for (std::size_t shard = 0; shard < held_.size(); ++shard) {
    Held& held = held_[shard];
    if (!held.term) continue;
    if (now >= held.term->until()) {
      forfeit(shard,
              "it was not renewed within " + format_duration(setup_.election.renew_deadline));
    } else if (leaving_) {
      // The manager has its own grace period, after which nothing is released.
      held.term->close();
      held.cancel_at = TimePoint::max();
    } else if (now >= held.cancel_at) {
      log_.warning("cancelling reconciles that hold up a handover",
                   {{"shard", std::to_string(shard)}});
      held.term->cancel();
      held.cancel_at = TimePoint::max();
      changed_ = true;
    }
  }
  publish();
}

void ShardElector::hand_over(std::size_t shard) {
  held_[shard].term->close();
  held_[shard].cancel_at = clock_->now() + setup_.grace_period;
  changed_ = true;
}

void ShardElector::forfeit(std::size_t shard, std::string_view why) {
  log_.warning("lost a shard", {{"shard", std::to_string(shard)}, {"why", std::string{why}}});
  lost_.add();
  drop(shard);
}

void ShardElector::drop(std::size_t shard) {
  held_[shard].cancel_at = TimePoint::max();
  if (const auto term = std::exchange(held_[shard].term, nullptr)) {
    term->end();
    changed_ = true;
  }
}

void ShardElector::publish() {
  if (!std::exchange(changed_, false)) return;
  Terms terms;
  std::vector<std::size_t> shards;
  for (const Held& held : held_) {
    terms.push_back(held.term);
    held.gauge.set(held.term ? 1 : 0);
    if (held.term) shards.push_back(held.term->shard());
  }
  setup_.election_state->publish(std::move(terms));
  if (std::exchange(announced_, shards) == shards) return;
  log_.info("holding shards",
            {{"shards", shards.empty() ? "none" : fmt::to_string(fmt::join(shards, ","))},
             {"of", std::to_string(held_.size())}});
}

void ShardElector::complain(const Error& error) {
  if (is_outbid(error) || error.code == Errc::cancelled) return;
  troubled_ = true;
  if (complaints_.insert(error.text()).second)
    log_.warning("sharding will try again", {{"error", error.text()}});
}

std::vector<ShardPhase> ShardElector::phases() const {
  std::vector<ShardPhase> all;
  all.reserve(held_.size());
  for (const Held& held : held_) all.push_back(held.term ? held.term->phase() : ShardPhase::none);
  return all;
}

TimePoint ShardElector::next_deadline() const {
  TimePoint next = TimePoint::max();
  for (const Held& held : held_) {
    if (held.term) next = std::min({next, held.term->until(), held.cancel_at});
  }
  return next;
}

Task<Result<void>> remove_shard_leases(Client client, ElectionOptions election) {
  const auto leases = co_await client.list<Lease>(leases_of(election));
  Result<void> outcome = leases ? Result<void>{} : leases.error();
  for (std::size_t index = 0; outcome && index < leases->size(); ++index) {
    const Lease& lease = (*leases)[index];
    if (slot_named(election.name, lease.metadata.name))
      outcome = co_await remove_unchanged(client, lease);
  }
  if (!outcome && !outcome.is(Errc::cancelled)) {
    ClientAccess::core(client)->options.log.warning(
        "Leases of the former shards may be left",
        {{"selector", leases_of(election).labels}, {"error", outcome.error().text()}});
  }
  co_return Result<void>{};
}

}  // namespace keelson::detail
