#include "actors/election/tenure.hpp"

#include <fmt/format.h>

#include <utility>

namespace keelson::detail {

void Tenure::extend_to(TimePoint until) {
  if (until_.load() == TimePoint::min()) began_ = this_moment();
  until_ = until;
}

Result<void> Tenure::admit() const {
  if (holds()) return {};
  return Error{Errc::not_leader, "this process does not hold the Lease"};
}

Term::Term(std::size_t shard, std::shared_ptr<Clock> clock, TimePoint until, Gate on_drained)
    : shard_(shard), on_drained_(std::move(on_drained)), tenure_(std::move(clock)) {
  tenure_.extend_to(until);
}

Grip Term::grip() const {
  const std::scoped_lock lock{mutex_};
  if (!closed_) return Grip::working;
  return running_ > 0 ? Grip::draining : Grip::drained;
}

bool Term::enter() {
  const std::scoped_lock lock{mutex_};
  if (closed_ || !tenure_.holds()) return false;
  ++running_;
  return true;
}

void Term::leave() {
  const std::scoped_lock lock{mutex_};
  if (--running_ == 0 && closed_) on_drained_.open();
}

Result<void> Term::admit() const {
  const std::scoped_lock lock{mutex_};
  if (tenure_.holds()) return {};
  return Error{Errc::not_leader, fmt::format("this process no longer holds shard {}", shard_)};
}

void Term::extend_to(TimePoint until) {
  const std::scoped_lock lock{mutex_};
  if (tenure_.holds()) tenure_.extend_to(until);
}

void Term::close() {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(closed_, true) && running_ == 0) on_drained_.open();
}

void Term::end() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  cancelled_ = true;
  tenure_.end();
}

Terms Mandate::terms() const {
  const std::scoped_lock lock{mutex_};
  return terms_;
}

ShardStatus Mandate::status() const {
  const std::scoped_lock lock{mutex_};
  ShardStatus status = status_;
  for (const auto& term : terms_) {
    if (term && term->admit()) status.held.push_back(term->shard());
  }
  return status;
}

void Mandate::publish(Terms terms) {
  {
    const std::scoped_lock lock{mutex_};
    terms_ = std::move(terms);
  }
  for (const auto& listener : listeners_) listener();
}

void Mandate::set_replicas(std::size_t replicas) {
  const std::scoped_lock lock{mutex_};
  status_.replicas = replicas;
}

void Mandate::set_problem(std::string problem) {
  const std::scoped_lock lock{mutex_};
  status_.problem = std::move(problem);
}

}  // namespace keelson::detail
