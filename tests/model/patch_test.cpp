#include <keelson/kinds/core.hpp>
#include <keelson/patch.hpp>
#include "support/check.hpp"

#include <algorithm>
#include <functional>
#include <random>

namespace keelson::test::patching {
namespace {

Json random_json(std::mt19937& random, int depth) {
  static const std::vector<std::string> names{"a", "b", "a/b", "~0", "", "0", "-"};
  switch (random() % (depth > 0 ? 7 : 3)) {
    case 0: return random() % 3;
    case 1: return Json(names[random() % names.size()]);
    case 2: return nullptr;
    case 3:
    case 4: {
      JsonArray array;
      for (auto left = random() % 5; left > 0; --left) {
        array.push_back(random_json(random, depth - 1));
      }
      return array;
    }
    default: {
      JsonObject object;
      for (auto left = random() % 5; left > 0; --left) {
        object[names[random() % names.size()]] = random_json(random, depth - 1);
      }
      return object;
    }
  }
}

/// Applies one RFC 6902 operation, and throws where a server would refuse it.
void perform(Json& document, const Json& operation) {
  const std::string path{string_at(operation, "/path")};
  const std::string_view verb = string_at(operation, "/op");
  if (verb == "replace") {
    document.at_pointer(path) = operation.at("value");
    return;
  }
  Json& parent = document.at_pointer(path.substr(0, path.rfind('/')));
  std::string last = path.substr(path.rfind('/') + 1);
  if (JsonArray* array = parent.if_array()) {
    const auto index = std::stol(last);
    if (index + (verb == "add" ? 0 : 1) > std::ssize(*array)) throw std::out_of_range{path};
    if (verb == "add") array->insert(array->begin() + index, operation.at("value"));
    if (verb == "remove") array->erase(array->begin() + index);
    return;
  }
  for (auto at = last.find('~'); at != std::string::npos; at = last.find('~', at + 1)) {
    last.replace(at, 2, last[at + 1] == '0' ? "~" : "/");
  }
  if (verb == "add") parent.as_object()[last] = operation.at("value");
  if (verb == "remove" && parent.as_object().erase(last) == 0) throw std::out_of_range{path};
}

TEST_CASE("a diff turns any document into any other", "[patch]") {
  std::mt19937 random{7};
  for (int round = 0; round < 3000; ++round) {
    const Json before = random_json(random, 3);
    const Json after = random_json(random, 3);
    Json patched = before;
    for (const Json& operation : diff_operations(before, after)) perform(patched, operation);
    REQUIRE(patched == after);
    REQUIRE(diff_operations(before, before).empty());
  }
}

TEST_CASE("a diff is no larger than the change", "[patch]") {
  CHECK(Json(diff_operations(json(R"({"a/b":[1,2,3]})"), json(R"({"a/b":[1,9,2,3]})"))) ==
        json(R"([{"op":"add","path":"/a~1b/1","value":9}])"));
  CHECK(Json(diff_operations(json("[1,2,3]"), json("[2,3]"))) ==
        json(R"([{"op":"remove","path":"/0"}])"));
  CHECK(diff_operations(json("[1]"), json("[1.0]")).empty());
}

TEST_CASE("a merge patch deletes with null and replaces lists whole", "[patch]") {
  Json target = json(R"({"a":{"b":1,"c":2},"list":[1,2],"text":"x","kept":null})");
  merge_into(target, json(R"({"a":{"b":null},"list":[null],"text":{"d":null,"e":1}})"));
  CHECK(target == json(R"({"a":{"c":2},"list":[null],"text":{"e":1},"kept":null})"));
}

TEST_CASE("a version guard keeps the rest of the patch", "[patch]") {
  CHECK(Patch::labels({{"a", ""}}).if_version("7").body ==
        json(R"({"metadata":{"labels":{"a":""},"resourceVersion":"7"}})"));
  CHECK(Patch::annotations({}).body == json(R"({"metadata":{"annotations":{}}})"));
  CHECK(Patch::json(json(R"([{"op":"remove","path":"/a"}])").as_array()).if_version("7").body ==
        json(R"([{"op":"remove","path":"/a"},
                 {"op":"replace","path":"/metadata/resourceVersion","value":"7"}])"));
}

TEST_CASE("an edit through a view keeps what the view does not name", "[patch]") {
  struct Row {
    std::string name, whole, before, after, expected;
  };
  const std::vector<Row> rows{
      {"a sibling", R"({"a":1,"x":2})", R"({"a":1})", R"({"a":3})", R"({"a":3,"x":2})"},
      {"a sibling of what is unset", R"({"a":1,"x":2})", R"({"a":1})", "{}", R"({"x":2})"},
      {"a child of what is unset", R"({"s":{"a":1,"x":2}})", R"({"s":{"a":1}})", "{}",
       R"({"s":{"x":2}})"},
      {"no empty husk", R"({"s":{"a":1}})", R"({"s":{"a":1}})", "{}", "{}"},
      {"a child of what the view saw as empty", R"({"s":{"x":2}})", "{}", R"({"s":{"a":1}})",
       R"({"s":{"a":1,"x":2}})"},
      {"the absence of a default", "{}", R"({"s":{"on":true}})", R"({"s":{"on":true,"a":1}})",
       R"({"s":{"a":1}})"},
      {"elements that moved", R"([{"a":1,"x":1},{"a":2,"x":2}])", R"([{"a":1},{"a":2}])",
       R"([{"a":2},{"a":0},{"a":1}])", R"([{"a":2,"x":2},{"a":0},{"a":1,"x":1}])"},
      {"an element that moved and changed", R"([{"name":"p","x":1},{"name":"q","x":2}])",
       R"([{"name":"p"},{"name":"q"}])", R"([{"name":"q","a":1}])",
       R"([{"name":"q","a":1,"x":2}])"},
      {"the likelier of two namesakes", R"([{"key":"k","a":1,"x":1},{"key":"k","a":2,"x":2}])",
       R"([{"key":"k","a":1},{"key":"k","a":2}])", R"([{"key":"k","a":2,"b":1}])",
       R"([{"key":"k","a":2,"b":1,"x":2}])"},
      {"a nameless element after a removal", R"([{"a":1,"x":1},{"a":2,"x":2},{"a":3,"x":3}])",
       R"([{"a":1},{"a":2},{"a":3}])", R"([{"a":2},{"a":4}])", R"([{"a":2,"x":2},{"a":4,"x":3}])"},
      {"elements that look alike", R"([{"x":1},{"x":2}])", "[{},{}]", R"([{"a":1},{}])",
       R"([{"a":1,"x":1},{"x":2}])"},
  };
  for (const Row& row : rows) {
    DYNAMIC_SECTION(row.name) {
      Json whole = json(row.whole);
      carry_edit(whole, json(row.before), json(row.after));
      CHECK(whole == json(row.expected));
    }
  }
}

TEST_CASE("a view that names everything carries any edit exactly", "[patch]") {
  std::mt19937 random{11};
  for (int round = 0; round < 3000; ++round) {
    const Json before = random_json(random, 3);
    const Json after = random_json(random, 3);
    Json whole = before;
    carry_edit(whole, before, after);
    REQUIRE(whole == after);
  }
}

TEST_CASE("random edits of a Pod leave each container its own unnamed fields", "[patch]") {
  std::mt19937 random{13};
  for (int round = 0; round < 300; ++round) {
    Json whole = json(R"({"spec":{"newest":true,"containers":[]}})");
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      whole.at_pointer("/spec/containers")
          .as_array()
          .push_back(JsonObject{{"name", name},
                                {"image", "old"},
                                {"novelty", name},
                                {"securityContext", {{"newer", name}, {"privileged", true}}}});
    }
    const auto before = must(from_json<Pod>(whole));
    Pod after = before;
    auto& containers = after.spec.containers;
    if (random() % 2 == 0) {
      containers.push_back({.name = "new"});
    } else {
      std::erase_if(containers, [&](const Container&) { return random() % 3 == 0; });
    }
    std::ranges::shuffle(containers, random);
    for (Container& container : containers) {
      if (random() % 2 == 0) container.image = random() % 2 == 0 ? "fresh" : "";
      if (random() % 2 == 0) container.security_context = {};
    }

    carry_edit(whole, to_json(before), to_json(after));
    REQUIRE(must(from_json<Pod>(whole)) == after);
    REQUIRE(whole.at_pointer("/spec/newest") == true);
    for (std::size_t index = 0; index < containers.size(); ++index) {
      const Json& held = whole.at_pointer("/spec/containers").at(index);
      const std::string expected = containers[index].name == "new" ? "" : containers[index].name;
      REQUIRE(string_at(held, "/novelty") == expected);
      REQUIRE(string_at(held, "/securityContext/newer") == expected);
    }
  }
}

}  // namespace
}  // namespace keelson::test::patching
