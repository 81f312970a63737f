#include "actors/wait/survey.hpp"

#include <keelson/sync.hpp>

#include <boost/asio/this_coro.hpp>

namespace keelson {
namespace judging {
namespace {

/// Up to this many objects are fetched by name, since their namespace may hold thousands.
constexpr std::size_t most_gets = 8;

ListOptions list_options(const Scope& scope) {
  const StatusSelector selector = scope.selector.value_or(StatusSelector{});
  return {.ns = scope.ns, .labels = selector.labels, .fields = selector.fields};
}

Task<Result<void>> list_scope(Client client, Tracker* tracker, Scope scope) {
  auto objects = co_await client.list(scope.kind, list_options(scope));
  if (!objects) co_return objects.error();
  std::set<Key> present;
  for (Object& object : *objects) {
    present.insert(object.key());
    tracker->observe(scope, std::move(object));
  }
  tracker->complete(scope, present);
  co_return Result<void>{};
}

Task<Result<void>> get_targets(Client client, Tracker* tracker, Scope scope, std::set<Key> keys) {
  Result<void> outcome;
  std::set<Key> present;
  for (const Key& key : keys) {
    auto object = co_await client.get(scope.kind, key);
    if (object.is(Errc::not_found) || object.is(Errc::unknown_kind)) continue;
    present.insert(key);
    if (object) {
      tracker->observe(scope, std::move(*object));
    } else if (object.is(Errc::forbidden) || object.is(Errc::malformed)) {
      tracker->observe_error(scope, key, object.error());
      if (object.is(Errc::forbidden)) outcome = object.error();
    } else {
      co_return object.error();
    }
  }
  tracker->complete(scope, present);
  co_return outcome;
}

Task<Result<void>> discover_kind(Client client, Tracker* tracker, Kind kind) {
  const auto answer = co_await client.resolve(kind);
  if (!answer && !proves_contact(answer.error())) co_return answer.error();
  co_return tracker->serve(kind, answer);
}

/// A scope that cannot be read is in the report, and does not stop the others.
Task<Result<void>> read_scope_regardless(Client client, Tracker* tracker, Scope scope,
                                         Interest interest) {
  std::ignore =
      co_await read_scope(std::move(client), tracker, std::move(scope), std::move(interest));
  co_return Result<void>{};
}

Task<Result<void>> survey_on_strand(Client client, Tracker* tracker) {
  const Executor strand = co_await boost::asio::this_coro::executor;
  const TaskGroup group;
  for (const Kind& kind : tracker->unserved_kinds()) {
    group.spawn(strand, discover_kind(client, tracker, kind));
  }
  std::set<Scope> started;
  for (bool more = true; more;) {
    if (auto joined = co_await group.join(); !joined) co_return joined;
    std::ignore = tracker->report(real_clock()->wall_time());
    more = false;
    for (auto& [scope, interest] : tracker->scopes()) {
      if (!started.insert(scope).second) continue;
      group.spawn(strand, read_scope_regardless(client, tracker, scope, std::move(interest)));
      more = true;
    }
  }
  co_return Result<void>{};
}

}  // namespace

TrackerOptions tracker_options(const Client& client, StatusRules rules, std::string ns) {
  const bool chosen = !ns.empty();
  if (!chosen) ns = client.default_namespace();
  return {.rules = std::move(rules), .default_ns = std::move(ns), .only_default_ns = chosen};
}

Task<std::vector<StatusTarget>> name_matches(Client client, StatusTarget target, std::string ns,
                                             Duration timeout) {
  std::vector<StatusTarget> named;
  target.kind.version = "*";
  const auto resource = co_await client.resolve(target.kind);
  if (!resource || !target.selector) co_return named;
  if (!target.key.ns.empty()) ns = target.key.ns;
  if (!(*resource)->namespaced || target.selector->all_namespaces) ns.clear();
  ListOptions options = list_options({target.kind, std::move(ns), target.selector});
  options.timeout = timeout;
  const auto objects = co_await client.list(target.kind, std::move(options));
  if (!objects) co_return named;
  for (const Object& object : *objects) named.push_back({.kind = target.kind, .key = object.key()});
  co_return named;
}

Error blame_selector(Error error, const Interest& interest) {
  if (interest.selects && error.code == Errc::invalid) error.code = Errc::bad_input;
  return error;
}

bool proves_contact(const Error& error) {
  return error.code == Errc::unknown_kind || error.code == Errc::server_error ||
         error.code == Errc::throttled;
}

Task<Result<void>> read_scope(Client client, Tracker* tracker, Scope scope, Interest interest) {
  const bool by_list = interest.everything || interest.targets.size() > most_gets;
  Result<void> outcome;
  if (by_list) outcome = co_await list_scope(client, tracker, scope);
  if (!outcome) outcome = blame_selector(outcome.error(), interest);
  const bool names_may_work =
      outcome.is(Errc::forbidden) || outcome.is(Errc::malformed) || outcome.is(Errc::unknown_kind);
  if (!by_list || (names_may_work && !interest.targets.empty())) {
    outcome = co_await get_targets(client, tracker, scope, std::move(interest.targets));
  }
  if (!outcome.is(Errc::cancelled)) {
    tracker->set_problem(scope, outcome ? std::nullopt : std::optional{outcome.error()});
  }
  co_return outcome;
}

Task<Result<StatusReport>> survey(Client client, std::vector<StatusTarget> targets,
                                  TrackerOptions options) {
  Tracker tracker{targets, std::move(options)};
  const Executor strand = new_strand(co_await boost::asio::this_coro::executor);
  const auto surveyed = co_await run_on(strand, survey_on_strand(std::move(client), &tracker));
  if (!surveyed) co_return surveyed.error();
  co_return tracker.report(real_clock()->wall_time());
}

}  // namespace judging

Task<Result<StatusReport>> fetch_status(Client client, std::vector<StatusTarget> targets,
                                        StatusOptions options) {
  auto tracking = judging::tracker_options(client, std::move(options.rules), std::move(options.ns));
  return catch_cancellation(
      judging::survey(std::move(client), std::move(targets), std::move(tracking)));
}

}  // namespace keelson
