#include "simulation/world.hpp"

#include <keelson/patch.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

namespace keelson::simulation {
namespace {

/// Fixed, since names and timestamps in the trace depend on it.
constexpr std::chrono::sys_days first_day{std::chrono::year{2100} / 1 / 1};

/// The merge patch that sets these fields.
Json patch_of(const std::vector<Field>& fields) {
  Json patch = JsonObject{};
  for (const Field& field : fields) {
    Json* place = &patch;
    for (std::string_view rest = field.pointer; !rest.empty();) {
      const std::string name{rest.substr(1, rest.find('/', 1) - 1)};
      rest.remove_prefix(name.size() + 1);
      if (!place->is_object()) place->emplace_object();
      place = &place->get_object()[boost::algorithm::replace_all_copy(name, "~1", "/")];
    }
    *place = field.value;
  }
  return patch;
}

std::string describe_act(std::string_view verb, const Kind& kind, const Key& key,
                         const std::vector<Field>& fields = {}) {
  constexpr std::size_t longest_value = 100;
  std::string text = fmt::format("{} {} {}", verb, kind.name, key.text());
  for (const Field& field : fields) {
    const std::string value = to_text(field.value);
    text += fmt::format(" {}={}", field.pointer, value.size() > longest_value ? "..." : value);
  }
  return text;
}

}  // namespace

std::string label_at(std::string_view key) { return "/metadata/labels/" + escape_pointer(key); }

std::string annotation_at(std::string_view key) {
  return "/metadata/annotations/" + escape_pointer(key);
}

World::World(const Plan& plan, bool log_requests)
    : clock_(std::make_shared<testkit::ManualClock>(first_day)),
      thread_(clock_, plan.seed),
      start_(clock_->now()),
      pace_(plan.pace),
      server({.log_requests = log_requests, .clock = clock_, .protobuf = plan.protobuf}),
      users(Dice{plan.seed}.fork()),
      chance(users.fork()),
      odds(plan.odds) {}

void World::run_for(Duration span) {
  const TimePoint end = now() + span;
  while (true) {
    io_.restart();
    io_.poll();
    const Duration left = end - now();
    if (left == Duration::zero()) return;
    clock_->advance(std::min(left, clock_->next_alarm().value_or(left)));
  }
}

void World::note(std::string_view who, std::string_view what) {
  if (failed()) return;
  const auto passed = (now() - start_) / 1us;
  outcome.trace +=
      fmt::format("{:4}.{:06} {:<10} {}\n", passed / 1'000'000, passed % 1'000'000, who, what);
}

void World::require(bool holds, std::string_view rule, const Key& subject) {
  if (holds || failed()) return;
  std::string violation = fmt::format("{} ({})", rule, subject.text());
  note("BROKEN", violation);
  outcome.violation = std::move(violation);
}

void World::count(Fault fault, std::string_view who, std::string_view where) {
  ++outcome.fired[fault];
  note(who, fmt::format("FAULT {}: {}", name_of(fault), where));
}

bool World::rolls(Fault fault) {
  const auto found = odds.find(fault);
  return found != odds.end() && chance.percent(found->second);
}

void World::serve(const Kind& kind, bool namespaced, std::vector<std::string> subresources) {
  server.add_kind({.kind = kind,
                   .plural = lower_case(kind.name) + "s",
                   .subresources = std::move(subresources),
                   .namespaced = namespaced});
}

std::optional<Object> World::find(const Kind& kind, const Key& key) const {
  Json json = server.get(kind, key);
  if (json.is_null()) return std::nullopt;
  return Object{std::move(json)};
}

void World::create(const Kind& kind, const Key& key, const std::vector<Field>& fields) {
  note("user", describe_act("creates", kind, key, fields));
  Json object = patch_of({{"/apiVersion", Json(kind.api_version())},
                          {"/kind", Json(kind.name)},
                          {"/metadata/namespace", Json(key.ns)},
                          {"/metadata/name", Json(key.name)}});
  merge_into(object, patch_of(fields));
  server.put(std::move(object));
}

void World::change(const Kind& kind, const Key& key, const std::vector<Field>& fields) {
  if (!find(kind, key)) return;
  note("user", describe_act("changes", kind, key, fields));
  server.patch(kind, key, patch_of(fields));
}

void World::remove(const Kind& kind, const Key& key) {
  if (!find(kind, key)) return;
  note("user", describe_act("deletes", kind, key));
  server.remove(kind, key);
}

void World::collect_garbage() {
  for (const Kind& kind : collected) {
    for (const Key& key : server.keys(kind)) {
      const ObjectMeta child = find(kind, key)->metadata().value();
      if (child.owner_references.empty()) continue;
      const OwnerReference& owner = child.owner_references.front();
      const auto live = find({owner.api_version, owner.kind}, {key.ns, owner.name});
      if (live && live->uid() == owner.uid) continue;
      note("collector", describe_act("deletes", kind, key));
      server.remove(kind, key);
    }
  }
}

void World::change_version(std::initializer_list<Kind*> kinds, bool namespaced) {
  for (Kind* kind : kinds) {
    const Kind former = *kind;
    kind->version = former.version == "v1alpha1" ? "v1beta1" : "v1alpha1";
    count(Fault::new_version, "server", kind->name + " in " + kind->version);
    serve(*kind, namespaced);
    server.remove_version(former);
  }
}

bool World::restore(std::uint64_t backup) {
  try {
    server.roll_back(backup);
  } catch (const std::invalid_argument&) {
    return false;
  }
  count(Fault::restore, "server", fmt::format("to version {}", backup));
  down_until = now() + 10s;
  return true;
}

}  // namespace keelson::simulation
