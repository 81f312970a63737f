#include "model/patch/idle_apply.hpp"
#include "model/patch/write_diff.hpp"
#include "support/check.hpp"

namespace keelson::test {
namespace {

TEST_CASE("an apply is idle only when it is certain to change nothing", "[apply]") {
  struct Row {
    const char* name;
    const char* wanted;
    const char* live;
    const char* owned;
    bool idle;
  };
  const char* const port =
      R"({"f:p":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}}})";
  const char* const two =
      R"({"f:l":{"k:{\"n\":\"a\"}":{".":{},"f:n":{}},"k:{\"n\":\"b\"}":{".":{},"f:n":{}}}})";
  const std::vector<Row> rows{
      {"as wanted", R"({"a":1})", R"({"a":1.0})", R"({"f:a":{}})", true},
      {"beside defaults and others' fields", R"({"a":1})", R"({"a":1,"b":2})", R"({"f:a":{}})",
       true},
      {"drifted", R"({"a":1})", R"({"a":2})", R"({"f:a":{}})", false},
      {"a field is dropped", R"({"a":1})", R"({"a":1,"b":2})", R"({"f:a":{},"f:b":{}})", false},
      {"the right value is not ours yet", R"({"a":1,"b":2})", R"({"a":1,"b":2})", R"({"f:a":{}})",
       false},
      {"a zero that the server leaves out", R"({"a":false})", "{}", R"({"f:a":{}})", true},
      {"that zero is now wanted otherwise", R"({"a":true})", "{}", R"({"f:a":{}})", false},
      {"a defaulted part of a list key", R"({"p":[{"port":80}]})",
       R"({"p":[{"port":1},{"port":80,"protocol":"TCP"}]})", port, true},
      {"another list key", R"({"p":[{"port":81}]})", R"({"p":[{"port":80,"protocol":"TCP"}]})",
       port, false},
      {"an element is dropped", R"({"l":[{"n":"a"}]})", R"({"l":[{"n":"a"},{"n":"b"}]})", two,
       false},
      {"elements change order", R"({"l":[{"n":"b"},{"n":"a"}]})", R"({"l":[{"n":"a"},{"n":"b"}]})",
       two, false},
      {"a set shared with others", R"({"s":["x"]})", R"({"s":["y","x"]})",
       R"({"f:s":{"v:\"x\"":{}}})", true},
      {"a whole value loses a member", R"({"t":[{"a":1}]})", R"({"t":[{"a":1,"b":2}]})",
       R"({"f:t":{}})", false},
      {"a field reference's default", R"({"r":{"fieldPath":"x"}})",
       R"({"r":{"apiVersion":"v1","fieldPath":"x"}})", R"({"f:r":{}})", true},
      {"a member that is all defaults", R"({"r":{}})", R"({"r":{}})", R"({"f:r":{}})", true},
  };
  for (const Row& row : rows) {
    CAPTURE(row.name);
    const auto object = [](const char* spec) {
      return Json{
          {"apiVersion", "v1"}, {"metadata", JsonObject{{"name", "a"}}}, {"spec", json(spec)}};
    };
    const Json record{{"manager", "us"},
                      {"operation", "Apply"},
                      {"apiVersion", "v1"},
                      {"fieldsV1", JsonObject{{"f:spec", json(row.owned)}}}};
    JsonArray records;
    records.push_back(record);
    CHECK(detail::apply_is_idle(object(row.wanted), object(row.live), records, {"us"}) == row.idle);
    CHECK_FALSE(detail::apply_is_idle(object(row.wanted), object(row.live), records, {"them"}));
  }
}

TEST_CASE("a built-in kind's list keys and amounts are judged by its schema", "[apply]") {
  const auto idle = [](const char* kind, const char* wanted, const char* live, const char* owned) {
    const auto object = [&](const char* spec) {
      return Json{{"apiVersion", "v1"}, {"kind", kind}, {"spec", json(spec)}};
    };
    JsonArray records;
    records.push_back({{"manager", "us"},
                       {"operation", "Apply"},
                       {"apiVersion", "v1"},
                       {"fieldsV1", JsonObject{{"f:spec", json(owned)}}}});
    return detail::apply_is_idle(object(wanted), object(live), records, {"us"});
  };
  const char* dns = R"({"ports":[{"port":53,"protocol":"TCP"},{"port":53,"protocol":"UDP"}]})";
  const char* both = R"({"f:ports":{
      "k:{\"port\":53,\"protocol\":\"TCP\"}":{".":{},"f:port":{}},
      "k:{\"port\":53,\"protocol\":\"UDP\"}":{".":{},"f:port":{},"f:protocol":{}}}})";
  CHECK(idle("Service", R"({"ports":[{"port":53},{"port":53,"protocol":"UDP"}]})", dns, both));
  CHECK_FALSE(
      idle("Service", R"({"ports":[{"port":53,"protocol":"UDP"},{"port":53}]})", dns, both));

  const char* hard = R"({"f:hard":{"f:memory":{}}})";
  const char* stored = R"({"hard":{"memory":"1Gi"}})";
  CHECK(idle("ResourceQuota", R"({"hard":{"memory":"1024Mi"}})", stored, hard));
  CHECK_FALSE(idle("ResourceQuota", R"({"hard":{"memory":"1025Mi"}})", stored, hard));
  // Text that only looks like an amount is text.
  CHECK_FALSE(idle("Service", R"({"selector":{"size":"1024Mi"}})", R"({"selector":{"size":"1Gi"}})",
                   R"({"f:selector":{}})"));
}

TEST_CASE("an apply whose precondition would fail is sent", "[apply]") {
  const Json live = json(R"({"metadata":{"uid":"new"}})");
  CHECK(detail::apply_is_idle(json(R"({"metadata":{"uid":"new"}})"), live, JsonArray{}, {"us"}));
  CHECK_FALSE(
      detail::apply_is_idle(json(R"({"metadata":{"uid":"old"}})"), live, JsonArray{}, {"us"}));
}

TEST_CASE("a write is described by what it changes", "[dry-run]") {
  CHECK(detail::describe_write(
            {"v1", "Pod"}, json(R"({"metadata":{"resourceVersion":"1"},"a":[1,2],"b":{"c":1}})"),
            json(R"({"metadata":{"resourceVersion":"2"},"a":[1,3],"d/e":"x"})")) ==
        R"(~ /a/1: 2 -> 3; + /d~1e: "x"; - /b/c: 1)");
  CHECK(detail::describe_write({"v1", "Pod"}, json("{}"), json("{}")) == "no change");
}

TEST_CASE("a Secret's values are never described", "[dry-run]") {
  const Json before = json(R"({"metadata":{"name":"s"},"data":{"a":"hunter1","b":"hunter2"}})");
  const Json after =
      json(R"({"metadata":{"name":"s","annotations":{"last":"hunter3"}},"data":{"a":"hunter4"}})");
  CHECK(detail::describe_write({"v1", "Secret"}, before, after) ==
        "+ /metadata/annotations/last: (hidden); ~ /data/a: (hidden) -> (hidden); - /data/b: "
        "(hidden)");
  CHECK_FALSE(contains(detail::describe_write({"v1", "Secret"}, nullptr, after), "hunter"));
}

}  // namespace
}  // namespace keelson::test
