#include "actors/controller/control_loop.hpp"

#include "actors/cache/catch_up.hpp"
#include "actors/reconcile/fresh_reads.hpp"
#include "net/async/coroutine.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace keelson::detail {
namespace {

constexpr std::chrono::seconds chores_interval{3};

std::uint64_t merge_key(std::uintptr_t object, std::size_t source) {
  return object + (std::uint64_t{source} << 56U);
}

Task<Result<Next>> nothing_to_do() { co_return Next::idle(); }

}  // namespace

ControlLoop::ControlLoop(LoopPlan plan, std::shared_ptr<Clock> clock)
    : plan_(std::move(plan)), clock_(std::move(clock)) {}

LoopPlan& ControlLoop::plan() {
  if (connected_) throw std::logic_error{"controller " + plan_.name + " was changed after run()"};
  return plan_;
}

void ControlLoop::connect(const Services& services, Readers reader) {
  std::vector<std::shared_ptr<Informer>> own;
  for (std::size_t index = 0; index < plan_.sources.size(); ++index) {
    const Source& source = plan_.sources[index];
    own.push_back(source.informer);
    if (source.role == Source::Role::read) continue;
    // Until the loop starts it hears nothing, so that a standby piles nothing up. It then takes
    // what the cache holds as its backlog.
    source.informer->subscribe(
        [mailbox = actor_.mailbox(), listening = listening_, index, reader](const Notice& notice) {
          if (!*listening) return;
          mailbox.merge(merge_key(notice.object, index),
                        Routed{index, notice.change, (notice.read_by & reader) != 0}, absorb);
        });
  }
  watches_read_ = own;
  std::ranges::copy(services.undeclared, std::back_inserter(watches_read_));
  sharded_ = plan_.options.sharded && services.election_state && services.election_state->sharded();
  if (sharded_) {
    share_ = KeyShare{services.election_state->status().count};
    services.election_state->subscribe(
        [mailbox = actor_.mailbox()] { mailbox.merge(1, Reshard{}, absorb); });
  }
  std::size_t unset = 0;
  limit_.compare_exchange_strong(unset, plan_.options.concurrency);
  loop_ = std::make_shared<LoopContext>(plan_.name, services, plan_.options, own, reader);
  queue_state_.emplace(plan_.options);
  const Metrics& registry = loop_->client().options.metrics;
  metrics_.emplace(registry, plan_.name);
  scrape_hook_ = registry.before_render([this] {
    const std::scoped_lock lock{queue_state_->mutex};
    metrics_->measure(queue_state_->queue, limit_, clock_->now());
  });
  connected_ = true;
}

void ControlLoop::disconnect() {
  scrape_hook_.reset();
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
  const ElectionState* election_state = loop_->services.election_state.get();
  if (election_state == nullptr || sharded_) co_return Result<void>{};
  if (auto elected = co_await election_state->elected.wait(); !elected) co_return elected;
  co_return co_await bring_up_to_date(watches_read_, election_state->leader.began());
}

Task<Result<void>> ControlLoop::run() {
  const Executor strand = co_await boost::asio::this_coro::executor;
  waiting_.spawn(strand, wait_to_start());
  if (auto waited = co_await waiting_.join(); !waited || draining_) co_return waited;

  if (const Informer* primary = plan_.primary()) primary_resource_ = primary->resource();
  strand_ = strand;
  WorkerPool::Setup pool{
      .strand = strand,
      .loop = loop_,
      .queue_state = &*queue_state_,
      .metrics = &*metrics_,
      .limit = &limit_,
      .draining = &draining_,
      .reconcile =
          [this](std::shared_ptr<ReconcileScope> run) { return reconcile(std::move(run)); },
      .remind = [this](TimePoint when) { remind(when); }};
  if (sharded_) pool.enter_shard = std::bind_front(&ControlLoop::enter_shard, this);
  workers_.emplace(std::move(pool));
  alarm_ = clock_->make_alarm(strand);
  next_chores_ = clock_->now();
  if (plan_.options.resync) next_resync_ = clock_->now() + jittered(*plan_.options.resync, 0.1);
  tick();
  handle(Resize{});

  *listening_ = true;
  for (std::size_t source = 0; !sharded_ && source < plan_.sources.size(); ++source)
    post_backlog(source);
  loop_->log().info("controller started", {{"concurrency", std::to_string(limit_)}});
  const auto ended =
      co_await actor_.run(strand, [this](LoopMessage message) { handle(std::move(message)); });

  draining_ = true;
  *listening_ = false;
  taking_on_.cancel();
  const auto joined = co_await workers_->join();
  const auto taken_on = co_await taking_on_.join();
  strand_ = {};
  next_chores_ = TimePoint::max();
  alarm_.reset();
  workers_.reset();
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

void ControlLoop::post_backlog(std::size_t source) const {
  if (plan_.sources[source].role == Source::Role::read) return;
  for (Ref<Entry>& entry : plan_.sources[source].informer->table().select({})) {
    const std::uint64_t key = merge_key(std::bit_cast<std::uintptr_t>(entry.get()), source);
    actor_.mailbox().merge(key, Routed{source, {.after = std::move(entry), .initial = true}},
                           absorb);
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
  } else {
    loop_->client().channel.transport->set_max_connections(limit_);
  }
  workers_->dispatch();
}

void ControlLoop::route(const Routed& routed, ShardSet among) {
  const Source& source = plan_.sources[routed.source];
  const Change& change = routed.change;
  std::vector<Key> keys;
  try {
    keys = keys_for(source, change, primary_resource_.get());
    if (keys.empty() && routed.merged) {
      keys = keys_concerned(source, change, primary_resource_.get());
      std::erase_if(keys, [&](const Key& key) {
        return !loop_->writes.wrote_within(key, *source.informer, change);
      });
    }
  } catch (...) {
    metrics_->threw();
    loop_->log().error("a predicate or mapper threw",
                       {{"object", change.latest().key().text()},
                        {"error", error_from_exception(std::current_exception()).text()}});
    if (source.role == Source::Role::primary) keys.push_back(change.latest().key());
  }
  if (sharded_) {
    among &= share_.working();
    std::erase_if(keys, [&](const Key& key) { return !share_.is_in(key, among); });
  }
  if (keys.empty()) return;

  // The four things that can happen to a loop's own object are each worded once.
  const bool primary = source.role == Source::Role::primary;
  const std::size_t happening =
      change.initial ? 0U : (change.before ? 1U : 0U) + (change.after ? 2U : 0U);
  Cause other;
  Cause& cause = primary ? own_causes_[happening] : other;
  if (!cause) cause = std::make_shared<const std::string>(describe_change(source, change));
  for (Key& key : keys) {
    add(std::move(key), change.initial ? Priority::backlog : Priority::fresh, cause,
        primary && !change.initial && !(change.before && change.after));
  }
}

void ControlLoop::add(Key key, Priority priority, const Cause& cause, bool new_object) {
  const TimePoint now = clock_->now();
  const std::scoped_lock lock{queue_state_->mutex};
  if (new_object) queue_state_->queue.forgive(key);
  if (queue_state_->queue.add(std::move(key), priority, cause, now)) metrics_->added(1);
}

Task<Result<Next>> ControlLoop::reconcile(std::shared_ptr<ReconcileScope> run) const {
  if (plan_.by_key) {
    const Key& key = run->key();
    return plan_.by_key(key, ContextAccess::context(std::move(run)));
  }
  if (loop_->writes.has_writes(run->key())) return reconcile_after_writes(std::move(run));
  const Ref<Entry> entry =
      plan_.primary()->table().find(run->key().ns, run->key().name, loop_->reader);
  return entry ? plan_.by_entry(entry, ContextAccess::context(std::move(run))) : nothing_to_do();
}

Task<Result<Next>> ControlLoop::reconcile_after_writes(std::shared_ptr<ReconcileScope> run) const {
  const auto entry =
      co_await find_fresh(run.get(), plan_.primary(), run->key(), Reach::within_watch);
  if (!entry) co_return entry.error();
  if (!*entry) co_return Next::idle();
  co_return co_await plan_.by_entry(*entry, ContextAccess::context(std::move(run)));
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
    loop_->writes.sweep(now);
    for (const Key& key : loop_->writes.take_overtaken()) wake(key, "its write was overtaken");
    next_chores_ = now + chores_interval;
  }
  if (now >= next_resync_ && plan_.options.resync) {
    if (plan_.primary() != nullptr) post_backlog(0);
    next_resync_ = now + jittered(*plan_.options.resync, 0.1);
  }
  remind(std::min({next_chores_.load(), next_resync_,
                   queue_state_->queue.next_due().value_or(TimePoint::max()),
                   workers_->cancel_overdue(now).value_or(TimePoint::max())}));
  workers_->dispatch();
}

}  // namespace keelson::detail
