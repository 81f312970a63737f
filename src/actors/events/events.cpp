#include <keelson/events.hpp>
#include <keelson/sync.hpp>

#include <atomic>
#include <mutex>
#include "actors/events/event_correlator.hpp"

namespace keelson {
namespace {

/// For each write, and for all those that follow `stop` together.
constexpr Duration event_write_timeout = std::chrono::seconds{5};

Task<Result<Ignored>> patch_event_series(const Client& client, const Object& event) {
  return client.patch<Ignored>(event.kind(), event.key(),
                               Patch::merge(JsonObject{{"series", event.json.at("series")}}),
                               {.timeout = event_write_timeout});
}

Task<Result<void>> write_event(Client client, detail::EventDelivery delivery) {
  if (delivery.exists) {
    const auto patched = co_await patch_event_series(client, delivery.event);
    if (patched) co_return Result<void>{};
    if (!patched.is(Errc::not_found)) co_return patched.error();
  }
  const auto created = co_await client.create(delivery.event, {.timeout = event_write_timeout});
  if (!created && !created.is(Errc::already_exists)) co_return created.error();
  if (!created && delivery.count > 1) {
    // An attempt that seemed to fail had landed, perhaps with a lower count.
    const auto patched = co_await patch_event_series(client, delivery.event);
    if (!patched) co_return patched.error();
  }
  co_return Result<void>{};
}

bool event_may_land_later(Errc code) {
  return code == Errc::timed_out || code == Errc::unreachable || code == Errc::disconnected ||
         code == Errc::throttled || code == Errc::server_error || code == Errc::unauthorized;
}

}  // namespace

struct EventRecorder::State {
  State(std::string instance, Logger logger, std::shared_ptr<Clock> time)
      : log(std::move(logger)), clock(std::move(time)), correlator(std::move(instance)) {}

  const Logger log;
  const std::shared_ptr<Clock> clock;
  const Gate news;
  std::atomic<bool> stopping = false;
  std::optional<Errc> last_loss;  ///< Only `run` touches it.
  std::mutex mutex;
  detail::EventCorrelator correlator;

  std::optional<detail::EventDelivery> due(TimePoint by) {
    const std::scoped_lock lock{mutex};
    return correlator.due(by);
  }

  /// Whether the Event is off the queue, rather than waiting for another attempt.
  bool settle(const detail::EventDelivery& delivery, const Result<void>& outcome) {
    const TimePoint now = clock->now();
    std::unique_lock lock{mutex};
    if (outcome) {
      correlator.delivered(delivery, now);
      last_loss.reset();
      return true;
    }
    const Error& error = outcome.error();
    if (event_may_land_later(error.code) && correlator.retry_later(delivery, now)) return false;
    correlator.abandon(delivery);
    lock.unlock();
    // A missing right fails every Event, and saying so once is enough.
    const bool is_news = std::exchange(last_loss, error.code) != error.code;
    log.write(is_news && error.code != Errc::not_leader ? LogLevel::warning : LogLevel::debug,
              "an Event was not recorded",
              {{"event", delivery.event.key().text()}, {"error", error.text()}});
    return true;
  }

  Task<Result<void>> wait_for_work() {
    const std::scoped_lock lock{mutex};
    const auto next = correlator.next_due();
    return next ? news.wait_for(*next - clock->now(), clock) : news.wait();
  }

  static Task<Result<void>> flush(std::shared_ptr<State> state, Client client) {
    while (const auto delivery = state->due(TimePoint::max())) {
      const auto outcome = co_await write_event(client, *delivery);
      if (outcome.is(Errc::cancelled)) co_return outcome;
      if (!state->settle(*delivery, outcome)) break;
    }
    co_return Result<void>{};
  }

  static Task<Result<void>> deliver(std::shared_ptr<State> state, Client client) {
    for (state->news.close(); !state->stopping; state->news.close()) {
      const auto delivery = state->due(state->clock->now());
      auto step = delivery ? write_event(client, *delivery) : state->wait_for_work();
      const auto outcome = co_await std::move(step);
      if (outcome.is(Errc::cancelled)) co_return outcome;
      if (delivery) state->settle(*delivery, outcome);
    }
    const auto flushed = co_await with_timeout(event_write_timeout, flush(state, client));
    co_return flushed.is(Errc::cancelled) ? flushed : Result<void>{};
  }
};

EventRecorder::EventRecorder(std::string instance, Logger log, std::shared_ptr<Clock> clock)
    : state_(std::make_shared<State>(std::move(instance), std::move(log), std::move(clock))) {}

void EventRecorder::record(std::string reporter, EventReport report) const {
  const TimePoint now = state_->clock->now();
  const WallTime wall = state_->clock->wall_time();
  std::unique_lock lock{state_->mutex};
  const bool kept = state_->correlator.record(reporter, report, now, wall);
  lock.unlock();
  if (kept) {
    state_->news.open();
    return;
  }
  state_->log.debug("an Event was dropped, since there are too many",
                    {{"controller", std::move(reporter)}, {"reason", std::move(report.reason)}});
}

Task<Result<void>> EventRecorder::run(Client client) const {
  return catch_cancellation(State::deliver(state_, std::move(client)));
}

void EventRecorder::stop() const {
  state_->stopping = true;
  state_->news.open();
}

}  // namespace keelson
