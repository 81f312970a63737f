#include "actors/controller/work_queue.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr unsigned fresh_turns_per_backlog_turn = 7;
constexpr std::size_t kept_buckets = 4096;
/// A key that has failed this often retries in the backlog, so that it holds up no fresh one.
constexpr unsigned failures_to_backlog = 3;

Duration interval_of(const Rate& rate) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>{1 / rate.per_second});
}

}  // namespace

std::string_view WorkQueue::line_name(const Item& item) const {
  return fair_ ? std::string_view{item.key->ns} : std::string_view{};
}

void WorkQueue::cancel_delay(Item& item) {
  if (!item.due) return;
  if (delayed_.erase(&item) == 0) retries_.erase(&item);
  item.due.reset();
}

void WorkQueue::enqueue(Item& item, Priority priority) {
  cancel_delay(item);
  item.state = Item::State::ready;
  item.priority = priority;
  Lane& into = lane(priority);
  auto line = into.lines.find(line_name(item));
  if (line == into.lines.end()) line = into.lines.try_emplace(std::string{line_name(item)}).first;
  line->second.push_back(item);
  ++into.size;
}

void WorkQueue::dequeue(Item& item) {
  Lane& from = lane(item.priority);
  const auto line = from.lines.find(line_name(item));
  line->second.erase(line->second.iterator_to(item));
  if (line->second.empty()) from.lines.erase(line);
  --from.size;
}

bool WorkQueue::add(Key key, Priority priority, Cause cause, TimePoint now) {
  if (!fair_) priority = Priority::fresh;
  auto& [stored_key, item] = *items_.try_emplace(std::move(key)).first;
  item.key = &stored_key;
  if (item.state == Item::State::ready) {
    if (priority < item.priority) {
      dequeue(item);
      enqueue(item, priority);
      item.cause = std::move(cause);
    }
    return false;
  }
  item.cause = std::move(cause);
  if (item.state == Item::State::running) {
    return !std::exchange(item.again, std::min(priority, item.again.value_or(priority)));
  }
  item.since = now;
  enqueue(item, priority);
  return true;
}

void WorkQueue::clear_failures(Item& item) {
  if (item.last_error) failing_.erase(&item);
  item.last_error.reset();
  item.failures = 0;
}

void WorkQueue::forgive(const Key& key) {
  const auto found = items_.find(key);
  if (found == items_.end()) return;
  Item& item = found->second;
  if (item.state == Item::State::resting && !item.due) return drop(item);
  clear_failures(item);
}

TimePoint WorkQueue::next_retry_allowed() const {
  if (!retry_rate_) return TimePoint::min();
  return retries_paid_until_ -
         interval_of(*retry_rate_) * static_cast<Duration::rep>(retry_rate_->burst - 1);
}

std::size_t WorkQueue::release_due(TimePoint now) {
  std::size_t released = 0;
  for (; !delayed_.empty() && *(*delayed_.begin())->due <= now; ++released) {
    Item& item = **delayed_.begin();
    item.since = now;
    enqueue(item, item.priority);
  }
  for (; !retries_.empty() && std::max(*(*retries_.begin())->due, next_retry_allowed()) <= now;
       ++released) {
    if (retry_rate_)
      retries_paid_until_ = std::max(retries_paid_until_, now) + interval_of(*retry_rate_);
    Item& item = **retries_.begin();
    item.since = now;
    enqueue(item,
            fair_ && item.failures >= failures_to_backlog ? Priority::backlog : item.priority);
  }
  return released;
}

WorkQueue::Turn WorkQueue::take(TimePoint now) {
  if (ready() == 0) return {};
  const bool backlog_turn =
      ready(Priority::fresh) == 0 ||
      (ready(Priority::backlog) > 0 && fresh_in_a_row_ >= fresh_turns_per_backlog_turn);
  fresh_in_a_row_ = backlog_turn || ready(Priority::backlog) == 0 ? 0 : fresh_in_a_row_ + 1;

  Lane& from = lane(backlog_turn ? Priority::backlog : Priority::fresh);
  auto line = from.lines.upper_bound(from.last_served);
  if (line == from.lines.end()) line = from.lines.begin();
  from.last_served = line->first;
  Item& item = line->second.front();
  dequeue(item);
  item.state = Item::State::running;
  running_.push_back(&item);
  return {&item, now - std::exchange(item.since, now)};
}

std::optional<TimePoint> WorkQueue::finish(Item& item, const Result<Next>& outcome, TimePoint now) {
  std::erase(running_, &item);
  item.state = Item::State::resting;
  std::optional<Duration> delay;
  if (!outcome) {
    const Error error = outcome.error();
    item.last_error = std::make_unique<std::string>(error.text());
    failing_.insert(&item);
    ++item.failures;
    if (!error.terminal) delay = backoff_.delay(item.failures);
  } else {
    const unsigned failures = outcome->backs_off() ? item.failures + 1 : 0;
    clear_failures(item);
    item.failures = failures;
    delay = failures > 0 ? backoff_.delay(failures) : outcome->delay();
  }

  if (const auto priority = std::exchange(item.again, std::nullopt)) {
    item.since = now;
    enqueue(item, *priority);
  } else if (delay) {
    item.due = now + std::min(*delay, TimePoint::max() - now);
    (item.failures > 0 ? retries_ : delayed_).insert(&item);
    return item.due;
  } else if (outcome) {
    items_.erase(items_.find(*item.key));
    if (items_.empty() && items_.bucket_count() > kept_buckets) items_ = decltype(items_){};
  }
  return std::nullopt;
}

void WorkQueue::drop(Item& item) {
  if (item.state == Item::State::ready) dequeue(item);
  if (item.state == Item::State::running) std::erase(running_, &item);
  cancel_delay(item);
  clear_failures(item);
  items_.erase(items_.find(*item.key));
}

void WorkQueue::drop_if(const std::function<bool(const Item&)>& unwanted) {
  for (auto next = items_.begin(); next != items_.end();) {
    Item& item = (next++)->second;
    if (item.state != Item::State::running && unwanted(item)) drop(item);
  }
}

std::optional<TimePoint> WorkQueue::next_due() const {
  std::optional<TimePoint> next;
  if (!retries_.empty()) next = std::max(*(*retries_.begin())->due, next_retry_allowed());
  if (!delayed_.empty())
    next = std::min(*(*delayed_.begin())->due, next.value_or(TimePoint::max()));
  return next;
}

}  // namespace keelson::detail
