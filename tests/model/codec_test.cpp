#include <keelson/object.hpp>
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
  CHECK(failure(R"({"spec":{"tier":"tin"}})") ==
        ".spec.tier: expected one of gold, silver, found a string");
}

}  // namespace
}  // namespace keelson::test
