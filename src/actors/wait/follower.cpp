#include "actors/wait/follower.hpp"

#include <keelson/mailbox.hpp>
#include "actors/wait/survey.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::judging {
namespace {

/// A server that is starting refuses requests until it has loaded its roles, so a refusal is not
/// taken as final: after polling for this long, the watch is tried again.
constexpr std::chrono::seconds polling_spell{30};

/// Someone is waiting, so a server that has come back is noticed within seconds.
constexpr Backoff impatient_backoff{std::chrono::milliseconds{100}, std::chrono::seconds{1}};

}  // namespace

Follower::Follower(Client client, Tracker* tracker, Gate news, Scope scope, Interest interest)
    : client_(std::move(client)),
      tracker_(tracker),
      news_(std::move(news)),
      scope_(std::move(scope)),
      interest_(std::move(interest)) {}

Task<Result<void>> Follower::run(Duration interval) {
  while (true) {
    if (auto watched = co_await watch_until_refused(); !watched.is(Errc::forbidden)) {
      co_return watched;
    }
    if (!has_read_ && tracker_->narrow(scope_)) {
      news_.open();
      co_return Result<void>{};
    }
    for (Duration polled{}; polled < polling_spell; polled += interval) {
      const auto read = co_await read_scope(client_, tracker_, scope_, interest_);
      news_.open();
      if (read.is(Errc::forbidden) && !has_read_) {
        co_return interest_.is_essential() ? read : Result<void>{};
      }
      has_read_ = has_read_ || read.has_value();
      if (auto slept = co_await sleep_for(interval); !slept) co_return slept;
    }
  }
}

Watch Follower::selection() const {
  Watch watch{.namespaces = {scope_.ns}};
  if (scope_.selector) {
    watch.labels = scope_.selector->labels;
    watch.fields = scope_.selector->fields;
  }
  // This spares the rest of the namespace, and is all that a Role with resourceNames allows.
  if (!interest_.everything && interest_.targets.size() == 1) {
    watch.fields = name_selector(interest_.targets.begin()->name);
  }
  return watch;
}

Task<Result<void>> Follower::watch_until_refused() {
  const auto resource = co_await client_.resolve(scope_.kind);
  if (resource && std::ranges::count((*resource)->verbs, "watch") == 0) {
    co_return Error{Errc::forbidden, "the kind cannot be watched"};
  }

  const Mailbox<Message> mailbox;
  const auto send = [&mailbox](std::size_t key, Message message) {
    // A newer version replaces one that still waits, but a deletion is always heard of.
    mailbox.merge(key, std::move(message), [](Message& earlier, const Message& later) {
      auto* waiting = std::get_if<Change>(&earlier);
      const auto* next = std::get_if<Change>(&later);
      if (waiting == nullptr || next == nullptr || !waiting->after || !next->after ||
          waiting->after->key() != next->after->key()) {
        return false;
      }
      waiting->after = next->after;
      return true;
    });
  };
  Cache cache{{.tuning = {.backoff = impatient_backoff}}};
  cache.watch(scope_.kind, selection())
      .observe({.changed =
                    [&](const Change& change) {
                      const Key key = change.latest().key();
                      if (!interest_.everything && !interest_.targets.contains(key)) return;
                      send(hash_key(key.ns, key.name), change);
                    },
                .synced = [&] { send(0, Synced{}); },
                .status = [&](const WatchStatus& status) { send(0, status); }});
  listed_.clear();
  const TaskGroup watcher;
  watcher.spawn(co_await boost::asio::this_coro::executor, cache.run(client_));

  Result<void> outcome;
  std::vector<Message> batch;
  while (outcome) {
    outcome = co_await mailbox.receive(&batch);
    for (const Message& message : batch) {
      if (outcome) outcome = take(message);
    }
    news_.open();
  }
  watcher.cancel();
  std::ignore = co_await watcher.join();
  co_return outcome;
}

Result<void> Follower::take(const Message& message) {
  if (const auto* status = std::get_if<WatchStatus>(&message)) return take_status(*status);
  if (const auto* change = std::get_if<Change>(&message)) {
    take_change(*change);
  } else {
    tracker_->complete(scope_, std::exchange(listed_, {}));
    has_read_ = true;
  }
  return {};
}

Result<void> Follower::take_status(const WatchStatus& status) {
  if (!status.failure || status.failure == Errc::expired) {
    tracker_->set_problem(scope_, std::nullopt);
    return {};
  }
  Error failure = blame_selector({*status.failure, status.failure_text}, interest_);
  if (failure.code == Errc::forbidden || failure.code == Errc::bad_input) return failure;
  if (status.phase != WatchPhase::absent) {
    tracker_->set_problem(scope_, failure);
  } else if (!has_read_) {
    tracker_->complete(scope_, {});  // The kind went away, with its objects, after it was found.
  }
  return {};
}

void Follower::take_change(const Change& change) {
  // A deleted object's last state is read too: it may be all that shows how a Job ended.
  const Entry& entry = change.latest();
  take_entry(entry);
  if (!change.after) {
    tracker_->forget(scope_, entry.key());
  } else if (change.initial) {
    listed_.insert(entry.key());
  }
}

void Follower::take_entry(const Entry& entry) {
  if (auto object = entry.as<Object>()) {
    tracker_->observe(scope_, std::move(*object));
  } else {
    tracker_->observe_error(scope_, entry.key(), object.error());
  }
}

}  // namespace keelson::judging
