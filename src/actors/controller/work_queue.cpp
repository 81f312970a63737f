#include "actors/controller/work_queue.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr unsigned fresh_turns_per_backlog_turn = 7;
constexpr std::size_t kept_buckets = 4096;

}  // namespace

std::string_view WorkQueue::line_name(const Item& item) const {
  return fair_ ? std::string_view{item.key->ns} : std::string_view{};
}

void WorkQueue::enqueue(Item& item, Priority priority) {
  if (item.due) delayed_.erase(&item);
  item.due.reset();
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
  if (const auto found = items_.find(key); found != items_.end()) clear_failures(found->second);
}

std::size_t WorkQueue::release_due(TimePoint now) {
  std::size_t released = 0;
  for (; !delayed_.empty() && *(*delayed_.begin())->due <= now; ++released) {
    Item& item = **delayed_.begin();
    item.since = now;
    enqueue(item, item.priority);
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
    delayed_.insert(&item);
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
  if (item.due) delayed_.erase(&item);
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
  if (delayed_.empty()) return std::nullopt;
  return (*delayed_.begin())->due;
}

}  // namespace keelson::detail
