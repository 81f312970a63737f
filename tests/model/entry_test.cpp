#include "model/json/plain_json.hpp"
#include "support/entries.hpp"
#include "support/random_json.hpp"

#include <fmt/format.h>

namespace keelson::test {
namespace {

using detail::EntryBuilder;

void collect_pointers(const Json& value, const std::string& here,
                      std::vector<std::string>& pointers) {
  pointers.push_back(here);
  if (value.is_object()) {
    for (const auto& member : value.get_object())
      collect_pointers(member.value(), here + '/' + escape_pointer(member.key()), pointers);
  }
  for (std::size_t at = 0; value.is_array() && at < value.get_array().size(); ++at) {
    collect_pointers(value.at(at), here + '/' + std::to_string(at), pointers);
  }
}

TEST_CASE("the one-pass scan agrees with a full parse, on damaged text too", "[entry]") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const Json document = JsonObject{{"a", awkward_json(random)}, {"b", awkward_json(random)}};
    std::vector<std::string> pointers{"/absent", "/a/9"};
    collect_pointers(document, "", pointers);
    std::erase_if(pointers, [&](const std::string&) { return random() % 2 == 0; });
    detail::JsonPicker picker{pointers};
    std::string text = to_text(document);
    REQUIRE(picker.pick(text).has_value());
    for (std::size_t index = 0; index < pointers.size(); ++index) {
      const Json* wanted = find_at(document, pointers[index]);
      REQUIRE((picker[index].empty() ? Json() : json(picker[index])) ==
              (wanted != nullptr ? *wanted : Json()));
    }
    text[random() % text.size()] = "\"{}[],:x \xff"[random() % 10];
    REQUIRE(picker.pick(text).has_value() == parse_json(text).has_value());
  }
}

TEST_CASE("the fast path accepts only what the full parser accepts", "[entry]") {
  const std::string plain =
      R"({"a":[1,-20,0,true,false,null,{},[],[{"long enough for a second block":"x\"\\\n"}]],"b":{"":""}})";
  REQUIRE(detail::plain_value_length(plain + ",1") == plain.size());
  std::size_t accepted = 0;
  const auto check = [&](const std::string& text) {
    const std::size_t length = detail::plain_value_length(text);
    if (length > 0 && !parse_json(text.substr(0, length))) FAIL("accepted " << text);
    accepted += length > 0 ? 1 : 0;
  };
  for (std::size_t at = 0; at < plain.size(); ++at) {
    CHECK(detail::plain_value_length(plain.substr(0, at)) == 0);
    check(std::string{plain}.erase(at, 1));
    for (int byte = 0; byte < 256; ++byte) {
      check(std::string{plain}.replace(at, 1, 1, static_cast<char>(byte)));
      check(std::string{plain}.insert(at, 1, static_cast<char>(byte)));
    }
  }
  CHECK(accepted > 1000);
  for (const char* number : {"1.5", "1e3", "01", "-"})
    CHECK(detail::plain_value_length(number) == 0);
  CHECK(detail::plain_value_length(std::string(63, '[') + std::string(63, ']')) == 126);
  CHECK(detail::plain_value_length(std::string(64, '[') + std::string(64, ']')) == 0);
}

TEST_CASE("an entry gives routing's fields without decoding", "[entry]") {
  const auto entry = entry_with(
      R"("name":"a\u003cb","namespace":"n","uid":"u","resourceVersion":"12","generation":3,
         "deletionTimestamp":"2026-01-01T00:00:00Z","labels":{"app":"web","a/b":"","c":"x:,y"},
         "ownerReferences":[{"apiVersion":"apps/v1","kind":"Set","name":"s","uid":"o1","controller":true},{"uid":"o2"}])",
      R"("spec":{"node":"n\n1","ports":[{"port":80}],"none":null})",
      {"/spec/node", "/spec/none", "/spec/ports/0"});
  CHECK(entry->key() == Key{"n", "a<b"});
  CHECK(entry->uid() == "u");
  CHECK(entry->resource_version() == "12");
  CHECK(entry->generation() == 3);
  CHECK(entry->deleting());
  CHECK(entry->labels() == Labels{{"app", "web"}, {"a/b", ""}, {"c", "x:,y"}});
  CHECK(entry->label("a/b") == "");
  CHECK_FALSE(entry->label("web"));
  const auto owners = entry->owners();
  REQUIRE(owners.size() == 2);
  CHECK((owners[0].kind == "Set" && owners[0].controller && owners[1].uid == "o2" &&
         !owners[1].controller));
  CHECK(entry->field("/spec/node") == "n\n1");
  CHECK(entry->field("/spec/ports/0") == R"({"port":80})");
  CHECK_FALSE(entry->field("/spec/none"));
  CHECK_FALSE(entry->field("/spec/undeclared"));
}

TEST_CASE("an entry keeps the object's own bytes, less managedFields", "[entry]") {
  const std::string rest =
      R"("novel":[9007199254740993,1e+21,0.9868011474609375,{"managedFields":1}])";
  const std::string wanted =
      R"({"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"a","uid":"u"},)" + rest + "}";
  for (const char* metadata :
       {R"("managedFields":[{}],"name":"a","uid":"u")",
        R"("name":"a","managedFields":[],"uid":"u")",
        R"("name":"a","uid":"u", "managedFields" : [{"a":"]"}] )", R"("name":"a","uid":"u")"}) {
    CHECK(must(entry_with(metadata, rest)->json()) == wanted);
  }
}

TEST_CASE("an entry keeps only this process's own records of applies", "[entry]") {
  EntryBuilder builder{{.kind = {"v1", "Pod"}, .field_managers = {"us"}}};
  builder.scan_event(
      {R"({"type":"ADDED","object":{"kind":"Pod","metadata":{"name":"a","managedFields":[
      {"manager":"them","operation":"Apply"},{"manager":"us","operation":"Update"},{"manager":"us","operation":"Apply"}]}}})"});
  const auto entry = builder.make();
  CHECK(entry->applied_fields() == R"([{"manager":"us","operation":"Apply"}])");
  CHECK(must(entry->json()) == R"({"kind":"Pod","metadata":{"name":"a"}})");
}

TEST_CASE("a metadata-only entry has the real kind", "[entry]") {
  EntryBuilder builder{{.kind = {"apps/v1", "Deployment"}, .metadata_only = true}};
  builder.scan_object(
      {R"({"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":{"name":"a","managedFields":[]}})"});
  CHECK(must(builder.make()->json()) ==
        R"({"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":"a"}})");
}

TEST_CASE("a whole object is cut down where only metadata was asked for", "[entry]") {
  const Kind secret{"v1", "Secret"};
  const std::string whole = R"({"kind":"Secret","metadata":{"name":"a"},"data":{"k":"dg=="}})";
  const std::string cut = R"({"kind":"Secret","apiVersion":"v1","metadata":{"name":"a"}})";
  EntryBuilder builder{
      {.kind = secret, .metadata_only = true, .pointers = {"/data/k", "/metadata/name"}}};
  builder.scan_object({whole});
  const Ref<Entry> entry = builder.make();
  CHECK(must(entry->json()) == cut);
  CHECK_FALSE(entry->field("/data/k"));
  CHECK(entry->field("/metadata/name") == "a");
  CHECK(detail::with_type({whole}, secret, true) == cut);
}

TEST_CASE("entries stay readable as the dictionary grows, and similar ones are small", "[entry]") {
  EntryBuilder builder{{.kind = {"v1", "Pod"}}};
  std::mt19937 random{3};
  std::string shared;
  while (shared.size() < 3000) shared += std::to_string(random());
  std::vector<std::pair<std::string, Ref<Entry>>> made;
  for (int index = 0; index < 100; ++index) {
    const std::string text =
        fmt::format(R"({{"kind":"Pod","metadata":{{"name":"p{}"}},"x":{},"y":"{}"}})", index,
                    to_text(awkward_json(random)), index % 2 == 0 ? "" : shared);
    builder.scan_object({text});
    made.emplace_back(text, builder.make());
  }
  for (const auto& [text, entry] : made) REQUIRE(must(entry->json()) == text);
  CHECK(made.back().second->bytes() < made.back().first.size() / 5);
}

TEST_CASE("an object beyond the limits is an error entry that still has its name", "[entry]") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EntryBuilder builder{{.kind = {"v1", "Pod"}}};
  const auto make = [&](const std::string& text, bool oversized = false) {
    builder.scan_event({text, oversized});
    return builder.make();
  };
  const auto deep = [&](std::size_t depth) {
    return make(R"({"type":"ADDED","object":{"data":)" + nested(depth) +
                R"(,"metadata":{"name":"a"}}})");
  };
  CHECK(deep(3000)->as().has_value());
  CHECK(deep(limits::json_depth - 1)->as().has_value());
  CHECK(error_of(deep(limits::json_depth)->json()).text() ==
        "reading a: nested deeper than 4096 levels");
  const auto huge = make(R"({"type":"ADDED","object":{"metadata":{"name":"b"},"data":"xx)", true);
  CHECK(contains(error_of(huge->as()).text(), "reading b: larger than"));
}

}  // namespace
}  // namespace keelson::test
