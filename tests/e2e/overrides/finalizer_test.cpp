#include <keelson/finalizer.hpp>
#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>
#include "e2e/loop_rig.hpp"

#include <atomic>

namespace keelson::test::finalizing {
namespace {

using namespace rig;
using Names = std::vector<std::string>;

const std::string ours = "example.com/ours";
const std::string theirs = "example.com/theirs";

Ref<ConfigMap> read(const Key& key) {
  return std::make_shared<const ConfigMap>(
      must(api().runner.run(api().client.get<ConfigMap>(key))));
}

TEST_CASE("a finalizer is changed only on the version that was read", "[finalizer]") {
  const Key key =
      api().create(to_json(ConfigMap{{.name = "a", .ns = api().new_namespace()}})).key();
  const auto add = [](const Ref<ConfigMap>& object, const std::string& name) {
    return api().runner.run(add_finalizer(api().client, object, name));
  };
  const auto remove = [](const Ref<ConfigMap>& object, const std::string& name) {
    return api().runner.run(remove_finalizer(api().client, object, name));
  };

  const auto stale = read(key);
  const auto shared = must(add(stale, theirs));
  CHECK(add(stale, ours).is(Errc::conflict));
  CHECK(add(std::make_shared<const ConfigMap>(ConfigMap{{.name = "a", .ns = key.ns}}), ours)
            .is(Errc::bad_input));
  const auto both = must(add(shared, ours));
  CHECK(both->metadata.finalizers == Names{theirs, ours});
  CHECK(must(add(both, ours)) == both);

  api().remove(kind_of<ConfigMap>(), key);
  CHECK(remove(both, ours).is(Errc::conflict));
  must(remove(read(key), ours));
  const auto last = read(key);
  CHECK(last->metadata.finalizers == Names{theirs});
  CHECK(add(last, ours).is(Errc::conflict));
  must(remove(last, theirs));
  CHECK(api().get(kind_of<ConfigMap>(), key).is_null());
  CHECK(remove(last, theirs).has_value());
}

TEST_CASE("a stale version is a conflict for every type of patch", "[patch]") {
  const Object made = api().create(to_json(ConfigMap{{.name = "a", .ns = api().new_namespace()}}));
  const Object moved = api().merge(made.kind(), made.key(), "data: {a: b}");
  const Json body = json(R"({"data":{"a":"b"}})");
  for (const Patch& change :
       {Patch::merge(body), Patch::strategic(body),
        Patch::json(json(R"([{"op":"add","path":"/data/a","value":"b"}])").as_array()),
        Patch::apply(to_json(ConfigMap{{.name = "a"}, {{"a", "b"}}}))}) {
    const auto send = [&](const Object& read) {
      return api().runner.run(
          api().client.patch(made.kind(), made.key(), change.if_version(read.resource_version())));
    };
    CHECK(send(made).is(Errc::conflict));
    CHECK(send(moved).has_value());
  }
}

TEST_CASE("a finalizer spans from before the first apply to the end of clean-up", "[finalizer]") {
  const std::string ns = api().new_namespace();
  std::atomic<int> guarded_applies = 0;
  std::atomic<int> bare_applies = 0;
  std::atomic<int> clean_ups = 0;
  std::atomic<bool> cleaned = false;
  Manager manager{cluster().config(),
                  {.namespaces = {ns}, .log = Logger{LogFormat::text, LogLevel::off}}};
  manager.control<ConfigMap>("finalizing")
      .reconcile(with_finalizer<ConfigMap>(
          ours,
          [&](Ref<ConfigMap> object, Context) -> Task<Result<Next>> {
            ++(has_finalizer(object->metadata, ours) ? guarded_applies : bare_applies);
            co_return Next::idle();
          },
          [&](Ref<ConfigMap>, Context) -> Task<Result<Next>> {
            if (++clean_ups == 1) co_return Error{Errc::failed, "not yet"};
            co_return cleaned ? Next::idle() : Next::after(std::chrono::milliseconds{5});
          }));
  const auto running = api().runner.start(manager.run());

  const Key key = api().create(to_json(ConfigMap{{.name = "a", .ns = ns}})).key();
  REQUIRE(eventually([&] { return guarded_applies > 0; }));
  api().remove(kind_of<ConfigMap>(), key);
  REQUIRE(eventually([&] { return clean_ups > 3; }));
  CHECK(read(key)->metadata.finalizers == Names{ours});
  cleaned = true;
  CHECK(eventually([&] { return api().get(kind_of<ConfigMap>(), key).is_null(); }));
  CHECK(bare_applies == 0);
}

}  // namespace
}  // namespace keelson::test::finalizing
