#include "actors/election/election_state.hpp"

#include "actors/cache/catch_up.hpp"

#include <fmt/format.h>

#include <utility>

namespace keelson::detail {

void LeaseHold::extend_to(TimePoint until) {
  if (until_.load() == TimePoint::min()) began_ = this_moment();
  until_ = until;
}

Result<void> LeaseHold::admit() const {
  if (holds()) return {};
  return Error{Errc::not_leader, "this process does not hold the Lease"};
}

Term::Term(std::size_t shard, std::shared_ptr<Clock> clock, TimePoint until, Gate on_drained)
    : shard_(shard), on_drained_(std::move(on_drained)), hold_(std::move(clock)) {
  hold_.extend_to(until);
}

ShardPhase Term::phase() const {
  const std::scoped_lock lock{mutex_};
  if (!closed_) return ShardPhase::working;
  return running_ > 0 ? ShardPhase::draining : ShardPhase::drained;
}

bool Term::enter() {
  const std::scoped_lock lock{mutex_};
  if (closed_ || !hold_.holds()) return false;
  ++running_;
  return true;
}

void Term::leave() {
  const std::scoped_lock lock{mutex_};
  if (--running_ == 0 && closed_) on_drained_.open();
}

Result<void> Term::admit() const {
  const std::scoped_lock lock{mutex_};
  if (hold_.holds()) return {};
  return Error{Errc::not_leader, fmt::format("this process no longer holds shard {}", shard_)};
}

void Term::extend_to(TimePoint until) {
  const std::scoped_lock lock{mutex_};
  if (hold_.holds()) hold_.extend_to(until);
}

void Term::close() {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(closed_, true) && running_ == 0) on_drained_.open();
}

void Term::end() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  cancelled_ = true;
  hold_.end();
}

ShardMoments beginnings_of(const Terms& terms, std::size_t shards) {
  ShardMoments began(shards);
  for (const auto& term : terms) {
    if (term) began[term->shard()] = term->began();
  }
  return began;
}

Task<Result<void>> ElectionState::wait_to_lead(Informers informers) {
  while (true) {
    if (auto waited = co_await elected.wait(); !waited) co_return waited;
    const Moment began = leader.began();
    if (auto fresh = co_await bring_up_to_date(informers, began); !fresh) co_return fresh;
    const std::scoped_lock lock{mutex_};
    if (!elected.is_open() || leader.began() != began) continue;
    work_begun_ = true;
    co_return Result<void>{};
  }
}

bool ElectionState::step_down() {
  const std::scoped_lock lock{mutex_};
  if (!work_begun_) elected.close();
  return !work_begun_;
}

Terms ElectionState::terms() const {
  const std::scoped_lock lock{mutex_};
  return terms_;
}

ShardStatus ElectionState::status() const {
  const std::scoped_lock lock{mutex_};
  ShardStatus status = status_;
  for (const auto& term : terms_) {
    if (term && term->admit()) status.held.push_back(term->shard());
  }
  return status;
}

void ElectionState::publish(Terms terms) {
  {
    const std::scoped_lock lock{mutex_};
    terms_ = std::move(terms);
  }
  for (const auto& listener : listeners_) listener();
}

void ElectionState::set_replicas(std::size_t replicas) {
  const std::scoped_lock lock{mutex_};
  status_.replicas = replicas;
}

void ElectionState::set_problem(std::string problem) {
  const std::scoped_lock lock{mutex_};
  status_.problem = std::move(problem);
}

}  // namespace keelson::detail
