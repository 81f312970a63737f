#include <keelson/kinds/core.hpp>
#include "support/check.hpp"

namespace keelson::test {
namespace {

enum class Tier : std::uint8_t { gold, silver };
BOOST_DESCRIBE_ENUM(Tier, gold, silver)

struct Port {
  int container_port = 0;
};
BOOST_DESCRIBE_STRUCT(Port, (), (container_port))

struct GadgetSpec {
  std::string host_ip;
  std::optional<int> replicas;
  std::optional<Tier> tier;
  bool enabled = true;
  std::uint64_t id = 0;
  std::vector<Port> ports;
  Bytes secret;
  Json extra;
  static constexpr JsonNames<1> json_names{{{"host_ip", "hostIP"}}};
};
BOOST_DESCRIBE_STRUCT(GadgetSpec, (), (host_ip, replicas, tier, enabled, id, ports, secret, extra))

struct Gadget {
  static constexpr std::string_view api_version = "example.com/v1", kind = "Gadget";
  ObjectMeta metadata;
  GadgetSpec spec;
};
BOOST_DESCRIBE_STRUCT(Gadget, (), (metadata, spec))

static_assert(Typed<Gadget> && !Typed<PartialObject> && !Typed<Object>);

TEST_CASE("a described struct survives a round trip", "[codec]") {
  const std::string text = R"({"apiVersion":"example.com/v1","kind":"Gadget",
    "metadata":{"name":"a","namespace":"b","creationTimestamp":"2026-01-02T03:04:05Z"},
    "spec":{"hostIP":"::1","replicas":0,"tier":"silver","enabled":false,"id":18446744073709551615,
            "ports":[{"containerPort":80}],"secret":"aGk=","extra":{"a":[1,null]}}})";
  const auto gadget = must(from_text<Gadget>(text));
  CHECK(gadget.metadata.key() == Key{"b", "a"});
  CHECK(gadget.spec.secret.value == "hi");
  CHECK(gadget.spec.tier == Tier::silver);
  CHECK(to_json(gadget) == json(text));
}

TEST_CASE("unset members are never written", "[codec]") {
  CHECK(to_json(Gadget{}) ==
        json(R"({"apiVersion":"example.com/v1","kind":"Gadget","spec":{"enabled":true}})"));
}

TEST_CASE("unknown and null members are passed over", "[codec]") {
  const auto spec = must(from_text<GadgetSpec>(R"({"novel":1,"ports":null,"replicas":null})"));
  CHECK(spec.ports.empty());
  CHECK_FALSE(spec.replicas);
}

TEST_CASE("a mismatch names the member and not the value", "[codec]") {
  const auto failure = [](std::string_view text) {
    return error_of(from_text<Gadget>(text)).text();
  };
  CHECK(failure(R"({"spec":{"ports":[{},{"containerPort":"hunter2"}]}})") ==
        ".spec.ports[1].containerPort: expected an integer in range, found a string");
  CHECK(failure(R"({"spec":{"replicas":3000000000}})") ==
        ".spec.replicas: expected an integer in range, found a number");
}

TEST_CASE("a value that an enum lacks is named, as text and in bounds", "[codec]") {
  const auto failure = [](const Json& tier) {
    return error_of(from_json<GadgetSpec>(JsonObject{{"tier", tier}})).text();
  };
  CHECK(failure("tin") == R"(.tier: expected one of gold, silver, found "tin")");
  CHECK(failure("a\nb") == R"(.tier: expected one of gold, silver, found "a\nb")");
  CHECK(failure(Json(std::string(5000, 'x'))).size() < 200);
  CHECK(failure(7) == ".tier: expected one of gold, silver, found a number");
}

struct Plan {
  OpenEnum<Tier> tier;
  std::vector<OpenEnum<Tier>> fallbacks;
};
BOOST_DESCRIBE_STRUCT(Plan, (), (tier, fallbacks))

TEST_CASE("an open enum keeps a value that it lacks", "[codec]") {
  const std::string text = R"({"tier":"tin","fallbacks":["gold","lead"]})";
  const auto plan = must(from_text<Plan>(text));
  CHECK_FALSE(plan.tier.known());
  CHECK(plan.tier.text() == "tin");
  CHECK(plan.tier != Tier::gold);
  CHECK(plan.fallbacks.at(0) == Tier::gold);
  CHECK(plan.fallbacks.at(0).known() == Tier::gold);
  CHECK(to_json(plan) == json(text));
  CHECK(to_json(Plan{}) == json("{}"));
  CHECK(to_json(Plan{.tier = Tier::silver}) == json(R"({"tier":"silver"})"));
}

struct Disk {
  Quantity size;
};
BOOST_DESCRIBE_STRUCT(Disk, (), (size))

struct Claim {
  Quantity size;
  Disk disk;
  std::optional<Quantity> limit;
  Condition last;
  ConfigMap seed;
};
BOOST_DESCRIBE_STRUCT(Claim, (), (size, disk, limit, last, seed))

TEST_CASE("an unset member is left out even if its type has no empty JSON", "[codec]") {
  CHECK(to_json(Claim{}) == json("{}"));
  CHECK(to_json(Claim{.size = Quantity{0}, .limit = Quantity{}}) ==
        json(R"({"size":"0","limit":"0"})"));
  const std::string zeros = R"({"size":0,"disk":{"size":"0"}})";
  CHECK(to_json(must(from_text<Claim>(zeros))) == json(zeros));
  CHECK(to_json(Claim{.seed = {.data = {{"a", "b"}}}}) ==
        json(R"({"seed":{"apiVersion":"v1","kind":"ConfigMap","data":{"a":"b"}}})"));
}

TEST_CASE("a condition has the members that its schema requires", "[codec]") {
  CHECK(to_json(Condition{.type = "Ready", .reason = "New"}) ==
        json(R"({"type":"Ready","status":"Unknown","reason":"New","message":""})"));
  Conditions conditions;
  set_condition(conditions, {.type = "Ready"}, WallTime{std::chrono::seconds{1}});
  CHECK(to_json(conditions) == json(R"([{"type":"Ready","status":"Unknown","reason":"","message":"",
                                        "lastTransitionTime":"1970-01-01T00:00:01Z"}])"));
}

TEST_CASE("how an object was read shows in no comparison, binding or JSON", "[codec]") {
  const std::string text = R"({"metadata":{"name":"a"}})";
  const auto object = must(detail::read_as<Object>(text, true));
  const auto& [whole] = object;
  CHECK(whole == json(text));
  CHECK(object == Object{json(text)});

  const ObjectMeta metadata = must(object.metadata());
  CHECK(metadata.origin_.metadata_only());
  CHECK(metadata == ObjectMeta{.name = "a"});
  CHECK(to_json(metadata) == whole.at("metadata"));
  auto [name, prefix, ns, uid, version, generation, created, deleted, labels, annotations, owners,
        finalizers] = metadata;
  name += "b";
  CHECK(name + metadata.name == "aba");
}

}  // namespace
}  // namespace keelson::test
