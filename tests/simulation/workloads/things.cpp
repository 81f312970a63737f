#include <keelson/kinds/core.hpp>

#include <set>
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

const Kind any_thing{"example.com/*", "Thing"};
constexpr const char* value_at = "/spec/value";

const std::vector<Key> thing_keys{
    {"things-0", "a"}, {"things-0", "b"}, {"things-1", "c"}, {"things-2", "d"}};
/// Every copy takes its colour from this, whatever its own namespace.
const Key palette{"things-1", "palette"};

/// Keeps a Thing's value in a label, and in a Secret of its name that goes when it does. Nothing
/// but a change wakes it, so whatever the cache or a predicate misses stays wrong.
Task<Result<Next>> copy_value(Key key, Context ctx) {
  auto thing = co_await ctx.find(any_thing, key);
  if (thing && *thing) thing = co_await ctx.find((*thing)->kind(), key);
  if (!thing) co_return thing.error();
  const auto copy = co_await ctx.find<Secret>(key);
  if (!copy) co_return copy.error();
  const Client client = ctx.client();
  if (!*thing) {
    if (!*copy) co_return Next::idle();
    const auto removed = co_await client.remove(ref_of(**copy));
    if (!removed) co_return removed.error();
    co_return Next::idle();
  }
  const std::string value{string_at((*thing)->json, value_at)};
  if (string_at((*thing)->json, label_at("value")) != value) {
    const auto labelled = co_await client.patch(any_thing, key, Patch::labels({{"value", value}}));
    if (!labelled) co_return labelled.error();
  }
  const auto shared = co_await ctx.find<ConfigMap>(palette);
  if (!shared) co_return shared.error();
  const std::string colour{*shared ? (*shared)->metadata.label("colour").value_or("") : "lost"};
  const Secret wanted{.metadata = {.name = key.name,
                                   .ns = key.ns,
                                   .labels = {{"value", value}, {"colour", colour}}}};
  if (auto applied = co_await client.apply(wanted); !applied) co_return applied.error();
  co_return Next::idle();
}

class ThingWorkload final : public Workload {
 public:
  explicit ThingWorkload(World& world) : Workload(world) {
    world.serve(kind_, true);
    world.create(kind_of<ConfigMap>(), palette);
    backup_ = world.server.resource_version();
  }

  void install(const Host& host) override {
    host.manager.control("things", any_thing)
        .options(host.options)
        .when(generation_changed() || labels_changed())
        .watches<Secret>([](const Entry& copy) { return std::vector{copy.key()}; },
                         {.shard_local = true})
        .watches<ConfigMap>(
            [](const Entry& map) { return map.key() == palette ? thing_keys : std::vector<Key>{}; })
        .reconcile(copy_value);
  }

  void act() override {
    if (world_.rolls(Fault::new_version)) world_.change_version({&kind_}, true);
    if (world_.users.percent(15)) backup_ = world_.server.resource_version();
    const std::uint64_t reached = world_.server.resource_version();
    if (!world_.rolls(Fault::restore) || !world_.restore(backup_)) return edit();
    restored_ = true;
    for (std::size_t edits = world_.users.below(3); edits > 0; --edits) edit();
    // Other kinds may carry the server's version past the one that the watchers are at.
    for (const bool busy = world_.users.percent(70);
         busy && world_.server.resource_version() <= reached;)
      world_.server.put(Service{.metadata = {.name = std::to_string(++edits_), .ns = "other"}});
  }

  void audit(const Write& write) override {
    if (write.to("/secrets/") && write.method == Method::delete_) {
      const Key copy{"", write.path.substr(write.path.rfind('/') + 1)};
      world_.require(restored_ || deleted_.contains(copy.name),
                     "only a Thing's deletion deletes its copy", copy);
    }
    if (write.to("/secrets/") && write.method == Method::patch) {
      world_.require(string_at(write.result.json, label_at("colour")) != "lost",
                     "what exists is never read as missing", write.result.key());
    }
    if (!write.to("/things/") || !world_.rolls(Fault::outside_write)) return;
    world_.count(Fault::outside_write, "user", write.path);
    world_.change(kind_, write.result.key(), {{label_at("value"), nullptr}});
  }

  void check_converged() override {
    const std::vector<Key> keys = world_.server.keys(kind_);
    world_.require(world_.server.keys(kind_of<Secret>()) == keys,
                   "each Thing ends with a copy, and no copy without one", {"", "things"});
    const std::string colour{
        string_at(world_.server.get(kind_of<ConfigMap>(), palette), label_at("colour"))};
    for (const Key& key : keys) {
      const Json thing = world_.server.get(kind_, key);
      const Json copy = world_.server.get(kind_of<Secret>(), key);
      world_.require(string_at(copy, label_at("colour")) == colour,
                     "a copy ends with the palette's colour", key);
      for (const Json* holder : {&thing, &copy}) {
        world_.require(string_at(*holder, label_at("value")) == string_at(thing, value_at),
                       "a Thing's label and copy end with its value", key);
      }
    }
  }

 private:
  void edit() {
    const Key key = world_.users.pick(thing_keys);
    const Field value{value_at, Json(std::to_string(++edits_))};
    if (!world_.find(kind_, key)) return world_.create(kind_, key, {value});
    switch (world_.users.below(6)) {
      case 0: deleted_.insert(key.name); return world_.remove(kind_, key);
      case 1: return world_.remove(kind_of<Secret>(), key);
      case 2: return world_.change(kind_, key, {{label_at("value"), nullptr}});
      case 3:
        return world_.change(kind_of<ConfigMap>(), palette, {{label_at("colour"), value.value}});
      default: return world_.change(kind_, key, {value});
    }
  }

  Kind kind_{"example.com/v1alpha1", "Thing"};
  std::uint64_t backup_ = 1;
  int edits_ = 0;
  std::set<std::string> deleted_;
  bool restored_ = false;
};

}  // namespace

std::unique_ptr<Workload> thing_workload(World& world) {
  return std::make_unique<ThingWorkload>(world);
}

}  // namespace keelson::simulation
