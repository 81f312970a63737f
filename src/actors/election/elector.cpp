#include "actors/election/elector.hpp"

#include <keelson/cache.hpp>
#include "net/client/client_core.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

/// One connection that no controller can crowd, and a timeout that leaves room for a second try.
Client lease_client(const Client& client, const ElectionOptions& election) {
  ClientOptions options = ClientAccess::core(client)->options;
  options.max_connections = 1;
  options.rate.reset();
  options.timeout = std::max<Duration>(election.renew_deadline / 2, std::chrono::seconds{1});
  options.log = options.log.with("lease", Key{election.ns, election.name}.text());
  return ClientAccess::fork(client, std::move(options));
}

}  // namespace

Result<void> Tenure::admit() const {
  if (holds()) return {};
  return Error{Errc::not_leader, "this process does not hold the Lease"};
}

Elector::Elector(const Client& client, ElectionOptions options, std::shared_ptr<Tenure> tenure,
                 Gate elected)
    : options_(std::move(options)),
      client_(lease_client(client, options_)),
      clock_(ClientAccess::core(client_)->options.clock),
      log_(ClientAccess::core(client_)->options.log),
      tenure_(std::move(tenure)),
      elected_(std::move(elected)) {
  const Metrics& metrics = ClientAccess::core(client_)->options.metrics;
  const MetricLabels labels{{"name", options_.name}};
  leading_ = metrics.gauge("leader_election_master_status", "1 while this process holds the Lease.",
                           labels);
  slow_path_ = metrics.counter("leader_election_slowpath_total",
                               "Renewals that had to read the Lease again.", labels);
}

void Elector::resign() {
  resigning_ = true;
  nudge_.open();
}

Task<Result<void>> Elector::run() {
  auto outcome = co_await campaign_with_watch();
  const bool won = tenure_->until() != TimePoint::min();
  if (!outcome || !won) co_return outcome;
  log_.info("leading", {{"identity", options_.identity}});
  leading_.set(1);
  elected_.open();
  outcome = co_await hold();
  tenure_->end();
  leading_.set(0);
  if (!outcome) co_return outcome;
  co_return co_await release();
}

Result<void> Elector::accept(Object lease) {
  const auto typed = lease.as<Lease>();
  if (!typed) return typed.error().during("decoding the Lease");
  view_.observe(typed->spec, clock_->now());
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

Task<Result<void>> Elector::write(LeaseSpec record) {
  const bool exists = lease_.has_value();
  Object wanted = lease_.value_or(
      Object{to_json(Lease{.metadata = {.name = options_.name, .ns = options_.ns}})});
  Json& spec = wanted.json.as_object()["spec"];
  merge_into(spec, to_json(record));
  spec.as_object()["holderIdentity"] = record.holder_identity;
  auto storing = exists ? client_.update(wanted) : client_.create(wanted);
  auto stored = co_await std::move(storing);
  co_return stored ? accept(std::move(*stored)) : stored.error();
}

Task<Result<void>> Elector::claim() {
  // The tenure counts from before the request leaves, since others count from no earlier than that.
  const TimePoint sent = clock_->now();
  const auto current = lease_ ? std::optional{view_.record()} : std::nullopt;
  auto written = co_await write(claimed(current, options_, clock_->wall_time()));
  if (!written) co_return written;
  tenure_->extend_to(sent + options_.renew_deadline);
  last_complaint_.clear();
  co_return written;
}

Task<Result<void>> Elector::pause_until(TimePoint when) {
  const auto waited = co_await nudge_.wait_for(when - clock_->now(), clock_);
  nudge_.close();
  co_return waited.is(Errc::timed_out) ? Result<void>{} : waited;
}

void Elector::complain(const Error& error) {
  const bool outbid = error.code == Errc::conflict || error.code == Errc::already_exists;
  if (outbid || std::exchange(last_complaint_, error.text()) == error.text()) return;
  log_.warning("leader election will try again", {{"error", last_complaint_}});
}

Task<Result<void>> Elector::campaign_with_watch() {
  // The watch only makes a handover quick. Without the right to watch, polling still gets there.
  Cache cache;
  cache.watch<Lease>({.namespaces = {options_.ns}, .fields = name_selector(options_.name)})
      .observe({.changed = [nudge = nudge_](const Change&) { nudge.open(); }});
  const TaskGroup watching;
  watching.spawn(co_await boost::asio::this_coro::executor, cache.run(client_));
  auto outcome = co_await campaign();
  watching.cancel();
  std::ignore = co_await watching.join();
  co_return outcome;
}

Task<Result<void>> Elector::campaign() {
  for (std::string announced; !resigning_;) {
    auto outcome = co_await read();
    TimePoint next = clock_->now() + jittered(options_.retry_period, 0.2);
    if (outcome && clock_->now() >= view_.free_from(options_)) {
      outcome = co_await claim();
      if (outcome && tenure_->holds()) break;
    } else if (outcome) {
      next = std::min(next, view_.free_from(options_));
      if (const std::string& holder = view_.record().holder_identity;
          std::exchange(announced, holder) != holder) {
        log_.info("standing by", {{"leader", holder}});
      }
    }
    if (outcome.is(Errc::cancelled)) co_return outcome;
    if (!outcome) complain(outcome.error());
    if (auto paused = co_await pause_until(next); !paused) co_return paused;
  }
  co_return Result<void>{};
}

Task<Result<void>> Elector::hold() {
  const auto lost = [this](const std::string& why) {
    return Error{Errc::not_leader, why}.during("lost the Lease " +
                                               Key{options_.ns, options_.name}.text());
  };
  for (TimePoint next = clock_->now() + options_.retry_period; !resigning_;) {
    if (auto paused = co_await pause_until(std::min(next, tenure_->until())); !paused)
      co_return paused;
    if (!tenure_->holds()) {
      co_return lost("it was not renewed within " + format_duration(options_.renew_deadline) +
                     (last_complaint_.empty() ? "" : ": " + last_complaint_));
    }
    if (resigning_ || clock_->now() < next) continue;
    next = clock_->now() + options_.retry_period;
    auto outcome = co_await with_timeout(tenure_->until() - clock_->now(), claim(), clock_);
    if (!outcome && !outcome.is(Errc::cancelled) && tenure_->holds()) {
      slow_path_.add();
      complain(outcome.error());
      outcome = co_await with_timeout(tenure_->until() - clock_->now(), read(), clock_);
      const std::string& holder = view_.record().holder_identity;
      if (outcome && holder != options_.identity && !holder.empty())
        co_return lost(holder + " holds it");
      if (outcome)
        outcome = co_await with_timeout(tenure_->until() - clock_->now(), claim(), clock_);
    }
    if (outcome.is(Errc::cancelled)) co_return outcome;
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
