#include "actors/election/elector.hpp"

#include "actors/election/lease_io.hpp"
#include "actors/election/shard_elector.hpp"
#include "net/client/client_core.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::detail {

Elector::Elector(Client client, Setup setup)
    : options_(std::move(setup.election)),
      shared_client_(std::move(client)),
      client_(lease_client(shared_client_, options_, 1)),
      clock_(ClientAccess::core(client_)->options.clock),
      log_(ClientAccess::core(client_)->options.log),
      election_state_(std::move(setup.election_state)),
      hold_(clock_),
      fitness_(std::move(setup.fitness)),
      make_way_(std::move(setup.make_way)),
      longest_lease_(options_.lease_duration) {
  const Metrics& metrics = ClientAccess::core(client_)->options.metrics;
  const MetricLabels labels{{"name", options_.name}};
  leading_ = metrics.gauge("leader_election_master_status", "1 while this process holds the Lease.",
                           labels);
  slow_path_ = metrics.counter("leader_election_slowpath_total",
                               "Renewals that had to read the Lease again.", labels);
  disagreeing_ = metrics.gauge("keelson_shard_disagreement",
                               "1 while this process's number of shards is not in force.", labels);
}

void Elector::resign() {
  resigning_ = true;
  nudge_.open();
}

Task<Result<void>> Elector::run() {
  Result<void> outcome;
  while (outcome && !resigning_ && !withdrawn_) outcome = co_await serve_once();
  co_return outcome;
}

Task<Result<void>> Elector::serve_once() {
  hold_.end();
  Watch which{.namespaces = {options_.ns}, .fields = name_selector(options_.name)};
  auto outcome = co_await with_lease_watch(client_, std::move(which), {}, nudge_, campaign());
  if (!outcome || hold_.until() == TimePoint::min()) co_return outcome;
  if (!leads()) {
    explain("the number of shards is changing, which takes " + format_duration(longest_lease_));
    outcome = co_await hold();
  }
  if (outcome && leads()) outcome = co_await lead();
  if (!outcome) co_return outcome;
  co_return co_await release();
}

Task<Result<void>> Elector::lead() {
  explain("");
  log_.info("leading", {{"identity", options_.identity}});
  leading_.set(1);
  election_state_->elected.open();
  const TaskGroup tidying;
  if (options_.shards == 1 && changing_until_ != TimePoint::min()) {
    tidying.spawn(co_await boost::asio::this_coro::executor,
                  remove_shard_leases(shared_client_, options_));
  }
  auto outcome = co_await hold();
  election_state_->leader.end();
  leading_.set(0);
  tidying.cancel();
  std::ignore = co_await tidying.join();
  co_return outcome;
}

Result<void> Elector::accept(Object lease) {
  const auto typed = lease.as<Lease>();
  if (!typed) return typed.error().during("decoding the Lease");
  view_.observe(typed->spec, clock_->now());
  declared_ = declared_shards(typed->metadata);
  longest_lease_ = std::max<Duration>(
      longest_lease_, std::chrono::seconds{typed->spec.lease_duration_seconds.value_or(0)});
  if (hold_.until() == TimePoint::min() && typed->spec.holder_identity != options_.identity)
    explain(shard_disagreement(*typed, options_));
  holder_impaired_ = holder_is_impaired(*typed);
  successor_ = successor_of(*typed);
  lease_ = std::move(lease);
  return {};
}

Task<Result<void>> Elector::read() {
  auto lease = co_await client_.get(kind_of<Lease>(), Key{options_.ns, options_.name});
  if (lease) co_return accept(std::move(*lease));
  if (!lease.is(Errc::not_found)) co_return lease.error();
  // The view is kept: a holder whose Lease was deleted goes on working until its next renewal.
  lease_.reset();
  co_return Result<void>{};
}

Task<Result<void>> Elector::write(LeaseSpec record, Json metadata) {
  const bool exists = lease_.has_value();
  Object wanted = lease_.value_or(
      Object{to_json(Lease{.metadata = {.name = options_.name, .ns = options_.ns}})});
  if (!metadata.is_null()) merge_into(wanted.json.at("metadata"), metadata);
  Json& spec = wanted.json.as_object()["spec"];
  merge_into(spec, to_json(record));
  spec.as_object()["holderIdentity"] = record.holder_identity;
  auto storing = exists ? client_.update(wanted) : client_.create(wanted);
  auto stored = co_await std::move(storing);
  co_return stored ? accept(std::move(*stored)) : stored.error();
}

Task<Result<void>> Elector::claim() {
  // The hold counts from before the request leaves, since others count from no earlier than that.
  const TimePoint sent = clock_->now();
  const bool changing = sent < changing_until_;
  const auto current = lease_ ? std::optional{view_.record()} : std::nullopt;
  Json metadata = shard_declaration(options_, changing);
  const bool renewal = current && current->holder_identity == options_.identity;
  for (const auto& mark : fitness_annotations(options_, fitness_(), renewal))
    metadata.at("annotations").as_object()[mark.key()] = mark.value();
  auto written =
      co_await write(claimed(current, options_, clock_->wall_time()), std::move(metadata));
  if (!written) co_return written;
  hold_.extend_to(sent + options_.renew_deadline);
  if (!changing) election_state_->leader.extend_to(hold_.until());
  last_complaint_.clear();
  co_return written;
}

void Elector::complain(const Error& error) {
  if (is_outbid(error) || std::exchange(last_complaint_, error.text()) == error.text()) return;
  log_.warning("leader election will try again", {{"error", last_complaint_}});
}

void Elector::explain(const std::string& problem) {
  if (election_state_->status().problem == problem) return;
  election_state_->set_problem(problem);
  disagreeing_.set(problem.empty() ? 0 : 1);
  if (!problem.empty()) log_.warning("this replica waits", {{"why", problem}});
}

TimePoint Elector::free_from(Fitness fitness) const {
  if (fitness == Fitness::unable) return TimePoint::max();
  // While any replica wants the number of shards that is in force, it stays.
  const bool would_change = declared_ && declared_ != Sharding::of(options_);
  return would_change || fitness == Fitness::impaired ? view_.unwanted_from(options_)
                                                      : view_.free_from(options_);
}

Task<Result<void>> Elector::take_over() {
  const bool changing = must_outwait(declared_, Sharding::of(options_));
  changing_until_ = changing ? TimePoint::max() : TimePoint::min();
  auto outcome = co_await claim();
  if (changing) changing_until_ = clock_->now() + longest_lease_;
  co_return outcome;
}

Task<Result<void>> Elector::campaign() {
  for (std::string announced; !resigning_ && !withdrawn_;) {
    auto outcome = co_await read();
    TimePoint next = clock_->now() + jittered(options_.retry_period, 0.2);
    const Fitness fitness = fitness_();
    if (outcome && clock_->now() >= free_from(fitness)) {
      outcome = co_await take_over();
    } else if (outcome) {
      next = std::min(next, free_from(fitness));
      if (fitness == Fitness::sound) outcome = co_await offer_to_lead();
      if (const std::string& holder = view_.record().holder_identity;
          std::exchange(announced, holder) != holder) {
        log_.info("standing by", {{"leader", holder}});
      }
    }
    election_state_->tried.open();
    if (hold_.holds()) break;
    // An answer that came too late won nothing.
    hold_.end();
    election_state_->leader.end();
    if (outcome.is(Errc::cancelled)) co_return outcome;
    if (!outcome) complain(outcome.error());
    if (auto paused = co_await pause_until(next, nudge_, clock_); !paused) co_return paused;
  }
  co_return Result<void>{};
}

Task<Result<void>> Elector::offer_to_lead() {
  if (!lease_ || !holder_impaired_ || !successor_.empty() || declared_ != Sharding::of(options_))
    co_return Result<void>{};
  JsonObject metadata;
  metadata["annotations"].emplace_object()[successor_annotation] = options_.identity;
  co_return co_await write(view_.record(), std::move(metadata));
}

bool Elector::steps_down() {
  const Fitness fitness = fitness_();
  if (fitness < Fitness::impaired || (fitness == Fitness::impaired && successor_.empty()))
    return false;
  if (election_state_->step_down()) {
    log_.warning("standing by again, since watches that the controllers need are refused");
    return true;
  }
  if (!successor_.empty()) {
    make_way_(Error{Errc::forbidden, "watches that the controllers need are refused"}.during(
        "making way for " + successor_));
  }
  return false;
}

Error Elector::lost(const std::string& why) const {
  return Error{Errc::not_leader, why}.during("lost the Lease " +
                                             Key{options_.ns, options_.name}.text());
}

Task<Result<void>> Elector::renew() {
  const auto in_time = [this](Task<Result<void>> step) {
    return with_timeout(hold_.until() - clock_->now(), std::move(step), clock_);
  };
  auto outcome = co_await in_time(claim());
  if (outcome || outcome.is(Errc::cancelled) || !hold_.holds()) co_return outcome;
  slow_path_.add();
  complain(outcome.error());
  outcome = co_await in_time(read());
  if (!outcome) co_return outcome;
  const std::string& holder = view_.record().holder_identity;
  if (holder != options_.identity && !holder.empty()) co_return lost(holder + " holds it");
  co_return co_await in_time(claim());
}

Task<Result<void>> Elector::hold() {
  const bool led = leads();
  for (TimePoint next = clock_->now() + options_.retry_period; !resigning_ && leads() == led;) {
    if (auto paused = co_await pause_until(std::min(next, hold_.until()), nudge_, clock_);
        !paused) {
      co_return paused;
    }
    if (!hold_.holds()) {
      co_return lost("it was not renewed within " + format_duration(options_.renew_deadline) +
                     (last_complaint_.empty() ? "" : ": " + last_complaint_));
    }
    if (led && !resigning_ && steps_down()) break;
    if (resigning_ || clock_->now() < next) continue;
    next = clock_->now() + options_.retry_period;
    auto renewed = co_await renew();
    if (renewed.is(Errc::cancelled) || renewed.is(Errc::not_leader)) co_return renewed;
  }
  co_return Result<void>{};
}

Task<Result<void>> Elector::release() {
  auto outcome = co_await read();
  if (outcome && lease_ && view_.record().holder_identity == options_.identity) {
    outcome = co_await write(released(view_.record(), clock_->wall_time()));
  }
  if (outcome) {
    log_.info("released the Lease");
  } else {
    log_.warning("the Lease is left to expire", {{"error", outcome.error().text()}});
  }
  co_return Result<void>{};
}

}  // namespace keelson::detail
