#include "actors/controller/control_loop.hpp"

#include "actors/cache/catch_up.hpp"
#include "net/async/coroutine.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <stdexcept>

namespace keelson::detail {
namespace {

constexpr std::chrono::seconds chores_interval{3};

std::uint64_t merge_key(const Entry& object, std::size_t source) {
  return hash_key(object.ns(), object.name()) + (std::uint64_t{source} << 56U);
}

}  // namespace

ControlLoop::ControlLoop(LoopPlan plan, std::shared_ptr<Clock> clock)
    : plan_(std::move(plan)), clock_(std::move(clock)) {}

LoopPlan& ControlLoop::plan() {
  if (connected_) throw std::logic_error{"controller " + plan_.name + " was changed after run()"};
  return plan_;
}

void ControlLoop::connect(std::shared_ptr<Runtime> runtime, Readers reader) {
  ElectionState* election = runtime->election.get();
  sharded_ = plan_.options.sharded && election != nullptr && election->sharded();
  if (sharded_) {
    share_ = KeyShare{election->sharding};
    election->subscribe([mailbox = actor_.mailbox()] { mailbox.merge(1, Reshard{}, absorb); });
  }
  Informers own;
  for (const Source& source : plan_.sources) {
    own.push_back(source.informer);
    // Without objects of its own, a loop learns of its keys only from other kinds' backlog.
    const bool needs_all = plan_.primary() == nullptr && crosses_namespaces(source);
    if (!sharded_ || needs_all) source.informer->keep_whole();
    if (source.informer->watch().optional) resync_when_served_or_not(*source.informer);
  }
  std::size_t unset = 0;
  limit_.compare_exchange_strong(unset, plan_.options.concurrency);
  loop_ =
      std::make_shared<LoopContext>(plan_.name, std::move(runtime), plan_.options, std::move(own),
                                    reader, [dynamic = dynamic_] { return dynamic->informers(); });
  queue_state_.emplace(plan_.options);
  const Metrics& registry = loop_->core().options.metrics;
  metrics_.emplace(registry, plan_.name);
  scrape_hook_ = registry.before_render([this] {
    const std::scoped_lock lock{queue_state_->mutex};
    metrics_->measure(queue_state_->queue, limit_, clock_->now());
  });
  connected_ = true;
}

void ControlLoop::resync_when_served_or_not(Informer& informer) {
  informer.observe({.status = [this, &informer, served = false](const WatchStatus&) mutable {
    if (served == informer.kind_is_served()) return;
    served = !served;
    if (started_) resync();
  }});
}

DynamicWatch ControlLoop::add_source(Kind kind, Watch watch, Source source) {
  std::ranges::copy(source.predicate.pointers, std::back_inserter(watch.pointers));
  auto hold = CacheAccess::state(plan_.cache).hold(std::move(kind), std::move(watch));
  source.informer = hold->informer();
  EntryStore store = CacheAccess::store(source.informer);
  return {std::move(store), dynamic_->add(std::move(source), std::move(hold))};
}

Ref<Source> ControlLoop::source_numbered(std::size_t number) const {
  if (number >= DynamicSources::first_number) return dynamic_->find(number);
  return {Ref<Source>{}, &plan_.sources[number]};
}

void ControlLoop::disconnect() {
  scrape_hook_.reset();
  if (loop_) loop_->view.release();
  loop_.reset();
  plan_.by_key = nullptr;
  plan_.by_entry = nullptr;
  for (Source& source : plan_.sources) {
    source.predicate = {};
    source.mapper = nullptr;
  }
}

Task<Result<void>> ControlLoop::wait_to_start() {
  for (const Source& source : plan_.sources) {
    if (auto synced = co_await source.informer->synced().wait(); !synced) co_return synced;
  }
  ElectionState* election = loop_->runtime->election.get();
  if (election == nullptr || sharded_) co_return Result<void>{};
  co_return co_await election->wait_to_lead(loop_->view.relied_on());
}

Listener ControlLoop::listener_for(std::size_t source) const {
  // A sharded loop takes the backlog of its declared watches shard by shard.
  const bool skips_backlog = sharded_ && source < DynamicSources::first_number;
  return [mailbox = actor_.mailbox(), source, reader = loop_->view.reader(),
          skips_backlog](const Notice& notice) {
    if (skips_backlog && notice.backlog) return;
    mailbox.merge(merge_key(notice.change.latest(), source),
                  Routed{source, notice.change, (notice.read_by & reader) != 0}, absorb);
  };
}

Task<Result<void>> ControlLoop::run() {
  const Executor strand = co_await boost::asio::this_coro::executor;
  waiting_.spawn(strand, wait_to_start());
  if (auto waited = co_await waiting_.join(); !waited || draining_) co_return waited;

  strand_ = strand;
  alarm_ = clock_->make_alarm(strand);
  next_chores_ = clock_->now();
  if (plan_.options.resync) next_resync_ = clock_->now() + jittered(*plan_.options.resync, 0.1);
  tick();
  handle(Resize{});

  // Until now it has heard nothing, so that a standby piles nothing up.
  for (std::size_t source = 0; source < plan_.sources.size(); ++source) {
    if (plan_.sources[source].role == Source::Role::read) continue;
    std::function<void()> missed;
    if (crosses_namespaces(plan_.sources[source]))
      missed = [mailbox = actor_.mailbox()] { mailbox.merge(2, Resync{}, absorb); };
    loop_->view.listen(source, listener_for(source), std::move(missed));
  }
  dynamic_->listen([this](std::size_t source) { return listener_for(source); });
  started_ = true;
  loop_->log().info("controller started", {{"concurrency", std::to_string(limit_)}});
  const auto ended =
      co_await actor_.run(strand, [this](LoopMessage message) { handle(std::move(message)); });

  draining_ = true;
  started_ = false;
  loop_->view.stop_listening();
  dynamic_->listen(nullptr);
  taking_on_.cancel();
  const auto joined = co_await join_workers();
  const auto taken_on = co_await taking_on_.join();
  strand_ = {};
  next_chores_ = TimePoint::max();
  alarm_.reset();
  if (!ended) co_return ended;
  co_return joined ? taken_on : joined;
}

void ControlLoop::drain() {
  draining_ = true;
  waiting_.cancel();
  actor_.stop();
}

void ControlLoop::wake(Key key, std::string why) const {
  const std::size_t hash = std::hash<Key>{}(key);
  actor_.mailbox().merge(
      hash, Wake{std::move(key), std::make_shared<const std::string>(std::move(why))}, absorb);
}

void ControlLoop::set_concurrency(std::size_t limit) {
  limit_ = std::max<std::size_t>(limit, 1);
  actor_.mailbox().merge(0, Resize{}, absorb);
}

void ControlLoop::resync() const {
  if (plan_.primary() == nullptr) return;
  for (Ref<Entry>& entry : plan_.primary()->select({})) {
    const std::uint64_t key = merge_key(*entry, 0);
    actor_.mailbox().merge(key, Routed{0, {.after = std::move(entry), .initial = true}}, absorb);
  }
}

void ControlLoop::handle(LoopMessage message) {
  if (const auto* routed = std::get_if<Routed>(&message)) {
    route(*routed);
  } else if (auto* wake = std::get_if<Wake>(&message)) {
    if (sharded_ && !share_.is_in(wake->key, share_.working())) {
      share_.park(std::move(wake->key), std::move(wake->cause));
    } else {
      add(std::move(wake->key), Priority::fresh, wake->cause);
    }
  } else if (std::holds_alternative<Reshard>(message)) {
    reshard();
  } else if (std::holds_alternative<Resync>(message)) {
    resync();
  } else {
    loop_->core().channel.transport->set_max_connections(limit_);
  }
  dispatch();
}

void ControlLoop::route(const Routed& routed, ShardSet among) {
  const Ref<Source> held = source_numbered(routed.source);
  if (!held) return;
  const Source& source = *held;
  // An optional kind may be found only now.
  if (!primary_resource_ && plan_.primary() != nullptr)
    primary_resource_ = plan_.primary()->resource();
  const Change& change = routed.change;
  const bool primary = source.role == Source::Role::primary;
  if (primary && !change.initial && !(change.before && change.after)) {
    const std::scoped_lock lock{queue_state_->mutex};
    queue_state_->queue.forgive(change.latest().key());
  }
  std::vector<Key> keys;
  try {
    keys = keys_for(source, change, primary_resource_.get());
  } catch (...) {
    metrics_->threw();
    loop_->log().error("a predicate or mapper threw",
                       {{"object", change.latest().key().text()},
                        {"error", error_from_exception(std::current_exception()).text()}});
    if (primary) keys.push_back(change.latest().key());
  }
  const auto keep_to = [&](std::vector<Key>& some, ShardSet shards) {
    if (sharded_) std::erase_if(some, [&](const Key& key) { return !share_.is_in(key, shards); });
  };
  keep_to(keys, among & share_.working());
  // A skipped write is told once, though this change be only the backlog of another shard.
  std::vector<Key> skipped = loop_->view.unheard_writes.hear(*source.informer, change);
  keep_to(skipped, share_.working());
  std::ranges::move(skipped, std::back_inserter(keys));
  if (keys.empty()) return;

  // The four things that can happen to a loop's own object are each worded once.
  const std::size_t happening =
      change.initial ? 0U : (change.before ? 1U : 0U) + (change.after ? 2U : 0U);
  Cause other;
  Cause& cause = primary ? own_causes_[happening] : other;
  if (!cause) cause = std::make_shared<const std::string>(describe_change(source, change));
  for (Key& key : keys)
    add(std::move(key), change.initial ? Priority::backlog : Priority::fresh, cause);
}

bool ControlLoop::has_object(const Key& key) const {
  return plan_.primary() != nullptr && plan_.primary()->find(key.ns, key.name);
}

void ControlLoop::add(Key key, Priority priority, const Cause& cause) {
  const TimePoint now = clock_->now();
  const std::scoped_lock lock{queue_state_->mutex};
  if (queue_state_->queue.add(std::move(key), priority, cause, now)) metrics_->added(1);
}

void ControlLoop::remind(TimePoint when) {
  if (when >= alarm_at_) return;
  alarm_at_ = when;
  alarm_->set(when, [this] { tick(); });
}

void ControlLoop::tick() {
  const TimePoint now = clock_->now();
  const bool chores = now >= next_chores_.load();
  alarm_at_ = TimePoint::max();
  {
    const std::scoped_lock lock{queue_state_->mutex};
    metrics_->added(queue_state_->queue.release_due(now));
    if (chores) counts_ = {counts_[1], Count{now, queue_state_->reconciles}};
  }
  if (chores) {
    for (const Key& key : loop_->view.sweep(now)) wake(key, "its write was overtaken");
    next_chores_ = now + chores_interval;
  }
  if (now >= next_resync_ && plan_.options.resync) {
    resync();
    next_resync_ = now + jittered(*plan_.options.resync, 0.1);
  }
  remind(std::min({next_chores_.load(), next_resync_,
                   queue_state_->queue.next_due().value_or(TimePoint::max()),
                   cancel_overdue(now).value_or(TimePoint::max())}));
  dispatch();
}

}  // namespace keelson::detail
