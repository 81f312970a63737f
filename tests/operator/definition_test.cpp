#include "operator/bucket.hpp"

namespace keelson::test::buckets {
namespace {

template <class Spec>
struct Holding {
  static constexpr std::string_view api_version = "test.keelson.dev/v1", kind = "Policy";
  ObjectMeta metadata;
  Spec spec;
  BOOST_DESCRIBE_CLASS(Holding, (), (metadata, spec), (), ())
};

struct Tree {
  std::vector<Tree> branches;
};
BOOST_DESCRIBE_STRUCT(Tree, (), (branches))

struct Plain {
  std::int32_t count = 0;
  bool on = false;
  Mirror first;
  Mirror second;
};
BOOST_DESCRIBE_STRUCT(Plain, (), (count, on, first, second))

struct Undomained {
  static constexpr std::string_view api_version = "things/v1", kind = "Thing";
  ObjectMeta metadata;
};
BOOST_DESCRIBE_STRUCT(Undomained, (), (metadata))

struct Octopus {
  static constexpr std::string_view api_version = "test.keelson.dev/v1", kind = "Octopus";
  static constexpr std::string_view plural = "octopodes";
  static constexpr bool cluster_scoped = true;
  ObjectMeta metadata;
};
BOOST_DESCRIBE_STRUCT(Octopus, (), (metadata))

struct OldSpec {
  std::string place;
};
BOOST_DESCRIBE_STRUCT(OldSpec, (), (place))

struct OldBucket {
  static constexpr std::string_view api_version = "test.keelson.dev/v1beta1", kind = "Bucket";
  ObjectMeta metadata;
  OldSpec spec;
};
BOOST_DESCRIBE_STRUCT(OldBucket, (), (metadata, spec))

template <class T, class Edit>
std::string refusal_of(Edit edit) {
  Crd<T> crd;
  edit(crd);
  const Error error = error_of(crd.manifest());
  CHECK(error.code == Errc::bad_input);
  return error.text();
}

TEST_CASE("a member's type and initialiser give its schema", "[crd]") {
  const Json manifest = must(bucket_definition().manifest());
  const Json& root = manifest.at_pointer("/spec/versions/0/schema/openAPIV3Schema");
  const Json& spec = root.at_pointer("/properties/spec/properties");
  CHECK(root.at("required") == json(R"(["spec"])"));
  CHECK(spec.at("copies") ==
        json(R"({"type":"integer","format":"int32","minimum":0,"maximum":5,"default":2})"));
  CHECK(spec.at("tier") == json(R"({"type":"string","enum":["hot","cold"],"default":"hot"})"));
  CHECK(spec.at("days") ==
        json(R"({"type":"integer","format":"int32","minimum":0,"maximum":65535,"default":30})"));
  CHECK(spec.at("extra") == json(R"({"x-kubernetes-preserve-unknown-fields":true})"));
  CHECK(spec.at_pointer("/mirrors/items/required") == json(R"(["region"])"));
  CHECK(spec.at_pointer("/worker/properties/spec/properties/containers/"
                        "x-kubernetes-list-map-keys") == json(R"(["name"])"));
}

TEST_CASE("a kind's names and scope come from its struct", "[crd]") {
  const Json stated = must(Crd<Octopus>{}.manifest());
  CHECK(string_at(stated, "/metadata/name") == "octopodes.test.keelson.dev");
  CHECK(string_at(stated, "/spec/scope") == "Cluster");
  const Json implied = must(Crd<Holding<Plain>>{}.manifest());
  CHECK(string_at(implied, "/metadata/name") == "policies.test.keelson.dev");
  CHECK(string_at(implied, "/spec/scope") == "Namespaced");
  CHECK(find_at(implied, "/spec/versions/0/subresources") == nullptr);
}

TEST_CASE("a mistake in a definition names the kind and the member", "[crd]") {
  using Policy = Holding<Plain>;
  const std::vector<std::pair<std::string, std::string>> cases{
      {refusal_of<Bucket>([](auto& crd) { crd.member(&BucketSpec::copies).minimum(3); }),
       "the definition of Bucket (test.keelson.dev/v1): .spec.copies: its default, 2, breaks its "
       "minimum"},
      {refusal_of<Bucket>([](auto& crd) { crd.member(&BucketSpec::days).minimum(9).maximum(1); }),
       ".spec.days: its minimum is above its maximum"},
      {refusal_of<Bucket>([](auto& crd) { crd.member(&BucketSpec::mirrors).list_set(); }),
       ".spec.mirrors: list_set() is for numbers and strings"},
      {refusal_of<Bucket>([](auto& crd) { crd.member(&Plain::count); }),
       "Plain::count is no part of it"},
      {refusal_of<Bucket>([](auto& crd) { crd.member(&PodSpec::node_name).required(); }),
       "node_name is no part of it, or is inside a built-in struct"},
      {refusal_of<Bucket>([](auto& crd) { crd.column("Port", &Mirror::port); }),
       "column Port: .spec.mirrors[].port: it is inside a list"},
      {refusal_of<Bucket>([](auto& crd) { crd.scale(&BucketStatus::copies, &BucketSpec::copies); }),
       "scale: .status.copies: it is not in the spec"},
      {refusal_of<Bucket>([](auto& crd) { crd.short_names({"B K"}); }), R"("B K" must be)"},
      {refusal_of<Bucket>([](auto& crd) { crd.also_serves(Crd<OldBucket>{}); }),
       "it differs in v1, so also_serves() needs conversions"},
      {refusal_of<Bucket>([](auto& crd) { crd.also_serves(Crd<Octopus>{}); }), "is no version of"},
      {refusal_of<Policy>([](auto& crd) { crd.member(&Plain::count).required(); }),
       ".spec.count: it is required, but a plain 0 is never written"},
      {refusal_of<Policy>([](auto& crd) { crd.member(&Plain::on).required(); }),
       ".spec.on: it is required, but a plain false is never written"},
      {refusal_of<Policy>([](auto& crd) { crd.member(&Mirror::region).required(); }),
       ".spec.first: it is written by default, without its required region"},
      {refusal_of<Policy>([](auto& crd) { crd.column("Port", &Mirror::port); }),
       ".spec.first.port: the same member is also at .spec.second.port"},
      {refusal_of<Holding<Tree>>([](auto&) {}), "Tree holds itself"},
      {refusal_of<Undomained>([](auto&) {}), R"(its api_version is "things/v1")"}};
  for (const auto& [said, expected] : cases) {
    CAPTURE(said, expected);
    CHECK(contains(said, expected));
  }
}

TEST_CASE("a conversion keeps the metadata, but for edits of labels and annotations", "[crd]") {
  Crd<Bucket> crd;
  crd.also_serves(
      Crd<OldBucket>{},
      [](const OldBucket& from, Bucket& to) -> Result<void> {
        if (from.spec.place == "nowhere") return Error{Errc::bad_input, "no such place"};
        to.spec.region = from.spec.place;
        to.metadata.name = "renamed";
        to.metadata.labels["converted"] = "yes";
        return {};
      },
      [](const Bucket& from, OldBucket& to) { to.spec.place = from.spec.region; });
  Json old = json(R"({"apiVersion":"test.keelson.dev/v1beta1","kind":"Bucket","spec":{"place":"x"},
                      "metadata":{"name":"a","managedFields":[{"manager":"m"}]}})");
  const Json stored = must(crd.convert(old, "test.keelson.dev/v1"));
  CHECK(stored.at("metadata") ==
        json(R"({"name":"a","managedFields":[{"manager":"m"}],"labels":{"converted":"yes"}})"));
  CHECK(string_at(stored, "/spec/region") == "x");
  CHECK(must(crd.convert(stored, "test.keelson.dev/v1beta1")).at("spec") == old.at("spec"));

  CHECK(contains(error_of(crd.convert(old, "test.keelson.dev/v9")).text(), "has no version"));
  old.at_pointer("/spec/place") = "nowhere";
  CHECK(contains(
      error_of(crd.convert(old, "test.keelson.dev/v1")).text(),
      "converting Bucket a from test.keelson.dev/v1beta1 to test.keelson.dev/v1: no such"));
}

}  // namespace
}  // namespace keelson::test::buckets
