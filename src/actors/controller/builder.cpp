#include <keelson/controller.hpp>
#include "actors/cache/cache_state.hpp"
#include "actors/controller/control_loop.hpp"

#include <algorithm>
#include <stdexcept>

namespace keelson {
namespace detail {
namespace {

void add_source(LoopPlan& plan, Kind kind, Watch watch, Source source) {
  source.shard_local = watch.shard_local;
  source.informer = CacheAccess::state(plan.cache).informer_for(std::move(kind), std::move(watch));
  source.informer->declare(source.predicate.pointers);
  plan.sources.push_back(std::move(source));
}

}  // namespace

Informer* LoopPlan::primary() const {
  if (sources.empty() || sources.front().role != Source::Role::primary) return nullptr;
  return sources.front().informer.get();
}

Result<void> LoopPlan::check() const {
  const auto wrong = [this](const char* cause) {
    return Error{Errc::bad_input, cause}.during("controller " + name);
  };
  if (name.empty()) return Error{Errc::bad_input, "a controller has no name"};
  if (!by_key && !by_entry) return wrong("it has no reconciler: finish it with reconcile()");
  if (primary() == nullptr &&
      (by_entry || std::ranges::count(sources, Source::Role::owned, &Source::role) > 0)) {
    return wrong("with no kind of its own, it can own nothing and its reconciler must take a Key");
  }
  if (std::ranges::any_of(sources, [](const Source& one) {
        return one.role == Source::Role::mapped && !one.mapper;
      })) {
    return wrong("watches() was given no mapper");
  }
  if (options.concurrency == 0) return wrong("its concurrency must be at least 1");
  if (options.deadline <= Duration::zero()) return wrong("its deadline must be positive");
  if (options.resync && *options.resync <= Duration::zero())
    return wrong("its resync period must be positive");
  if (options.backoff.first <= Duration::zero() ||
      options.backoff.longest < options.backoff.first) {
    return wrong("its first back-off must be positive, and no more than its longest");
  }
  if (const auto& rate = options.retry_rate; rate && (rate->per_second <= 0 || rate->burst == 0))
    return wrong("its retry rate and burst must be positive");
  return {};
}

ControllerOptions& LoopBuilder::settings() const { return loop_->plan().options; }

void LoopBuilder::filter(Predicate predicate) const {
  LoopPlan& plan = loop_->plan();
  if (plan.primary() == nullptr)
    throw std::logic_error{"controller " + plan.name + " has no kind for when() to filter"};
  plan.primary()->declare(predicate.pointers);
  Predicate& current = plan.sources.front().predicate;
  current = current.test ? std::move(current) && std::move(predicate) : std::move(predicate);
}

void LoopBuilder::add_owned(Kind kind, Watch watch, Predicate predicate) const {
  LoopPlan& plan = loop_->plan();
  add_source(plan, std::move(kind), std::move(watch),
             {.role = Source::Role::owned, .predicate = std::move(predicate)});
  plan.rights->grant(*plan.sources.back().informer, {rbac::get, rbac::create, rbac::patch});
  // The OwnerReferencesPermissionEnforcement admission plugin asks for this.
  if (const Informer* owners = plan.primary())
    plan.rights->grant(*owners, {rbac::update}, "finalizers");
}

void LoopBuilder::add_mapped(Kind kind, Mapper mapper, Watch watch, Predicate predicate) const {
  add_source(loop_->plan(), std::move(kind), std::move(watch),
             {.role = Source::Role::mapped,
              .predicate = std::move(predicate),
              .mapper = std::move(mapper)});
}

void LoopBuilder::add_read(Kind kind, Watch watch) const {
  add_source(loop_->plan(), std::move(kind), std::move(watch), {.role = Source::Role::read});
}

void LoopBuilder::set_key_reconciler(Reconciler reconciler) const {
  loop_->plan().by_key = std::move(reconciler);
  loop_->plan().by_entry = nullptr;
}

void LoopBuilder::set_entry_reconciler(EntryReconciler reconciler) const {
  loop_->plan().by_entry = std::move(reconciler);
  loop_->plan().by_key = nullptr;
}

Kind LoopBuilder::describe(Resource resource) const {
  loop_->plan().rights->describe(resource);
  return std::move(resource.kind);
}

void LoopBuilder::grant(Kind kind, rbac::Verbs verbs, rbac::Only only) const {
  loop_->plan().rights->grant(std::move(kind), std::move(verbs), std::move(only));
}

void LoopBuilder::grant(rbac::Right right) const { loop_->plan().rights->grant(std::move(right)); }

void LoopBuilder::grant_events() const {
  loop_->plan().rights->grant_events(loop_->plan().primary());
}

void LoopBuilder::grant_finalizers() const {
  if (const Informer* primary = loop_->plan().primary())
    loop_->plan().rights->grant(*primary, {rbac::patch});
}

Error undecodable(const Context& context, const Entry& entry, const Error& error) {
  ContextAccess::report_undecodable(context, entry, error);
  return error.permanent();
}

}  // namespace detail

void Controller::wake(Key key, std::string why) const {
  loop_->wake(std::move(key), std::move(why));
}

void Controller::set_concurrency(std::size_t limit) const { loop_->set_concurrency(limit); }

DynamicWatch Controller::add_watch(Kind kind, Mapper mapper, Watch watch,
                                   Predicate predicate) const {
  if (!mapper) throw std::invalid_argument{"add_watch() was given no mapper"};
  return loop_->add_source(std::move(kind), std::move(watch),
                           {.role = detail::Source::Role::mapped,
                            .predicate = std::move(predicate),
                            .mapper = std::move(mapper)});
}

DynamicWatch Controller::add_owned(Kind kind, Watch watch, Predicate predicate) const {
  return loop_->add_source(
      std::move(kind), std::move(watch),
      {.role = detail::Source::Role::owned, .predicate = std::move(predicate)});
}

ControllerStatus Controller::status() const { return loop_->status(); }

}  // namespace keelson
