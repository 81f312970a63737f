#include "model/status/json_path.hpp"
#include "model/status/objects.hpp"
#include "model/status/wait_condition.hpp"

namespace keelson::test {

TEST_CASE("a path finds what kubectl's JSONPath finds", "[status]") {
  const Json object = json(R"({"a":{"b.c/d":1,"n":null},"list":[
      {"k":"x]","v":1},{"k":"y","v":2,"on":true},{"k":"z","v":3,"w":3}]})");
  const std::vector<std::pair<std::string, std::string>> rows{{R"({.a.b\.c/d})", "1"},
                                                              {"$.a['b.c/d']", "1"},
                                                              {"/a/b.c~1d", "1"},
                                                              {"a.n", ""},
                                                              {"a.*", "1"},
                                                              {"list[0].v", "1"},
                                                              {"list.1.v", "2"},
                                                              {"{.list[-1].v}", "3"},
                                                              {"list[7].v", ""},
                                                              {"list[0,2].v", "13"},
                                                              {"list[*].v", "123"},
                                                              {"list[1:].v", "23"},
                                                              {"list[::2].v", "13"},
                                                              {"list[:-1].v", "12"},
                                                              {"{..v}", "123"},
                                                              {R"(list[?(@.k=="x]")].v)", "1"},
                                                              {"list[?(@.k != 'y')].v", "13"},
                                                              {"list[?(@.v>=2)].k", "yz"},
                                                              {"list[?(@.v<2)].k", "x]"},
                                                              {"list[?(@.on)].k", "y"},
                                                              {"list[?(@.on==true)].k", "y"},
                                                              {"list[?(@.v==@.w)].k", "z"}};
  for (const auto& [text, wanted] : rows) {
    std::string found;
    for (const Json* value : must(judging::JsonPath::parse(text)).find(object)) {
      found += judging::plain_text(*value);
    }
    INFO(text);
    CHECK(found == wanted);
  }
  for (const std::string bad : {"", "{}", "{.a", "a b", "a.", "a[", "a[x]", "a[?(@.b=1)]",
                                "a[?(b)]", "a['b]", "a[::0]", "{.a}{.b}", "a[?(@.b==c)]"}) {
    INFO(bad);
    CHECK(contains(error_of(judging::JsonPath::parse(bad)).text(), "at column"));
  }
}

TEST_CASE("--for reads conditions and paths as kubectl does", "[status]") {
  const Object object =
      an_object("example.com/v1 Widget",
                "metadata: {generation: 2}, status: {count: 2, list: [a, b], conditions: ["
                "{type: Ready, status: 'True'}, {type: Old, status: 'True', observedGeneration: 1},"
                " {type: Busy, status: 'False'}]}");
  const std::vector<std::pair<std::string, std::string>> rows{
      {"create", "Current"},
      {"condition=ready", "Current"},
      {"condition=Busy=false", "Current"},
      {"condition=Busy", "InProgress ConditionNotMet"},
      {"condition=Absent=False", "InProgress ConditionNotMet"},
      {"condition=Old", "InProgress LatestGenerationNotObserved"},
      {"jsonpath={.status.count}='2'", "Current"},
      {"jsonpath=status.count=3", "InProgress ConditionNotMet"},
      {"jsonpath={.status.list}", "Current"},
      {"jsonpath={.status.none}", "InProgress ConditionNotMet"},
      {"jsonpath={.status.list}=a", "Failed NotOneValue"},
      {"jsonpath={.status.list[*]}=a", "Failed NotOneValue"},
      {R"(jsonpath={.status.conditions[?(@.type=="Ready")].status}=True)", "Current"},
      {R"(jsonpath={.status.conditions[?(@.type=="Ready")].status}=true)",
       "InProgress ConditionNotMet"}};
  for (const auto& [text, verdict] : rows) {
    INFO(text);
    CHECK(brief(judging::judge_by_conditions({must(WaitCondition::parse(text))}, object.json)) ==
          verdict);
  }
  for (const std::string bad :
       {"ready", "condition=", "condition=A=", "jsonpath=", "jsonpath={.a}=", "jsonpath={.a=b"}) {
    INFO(bad);
    CHECK(WaitCondition::parse(bad).is(Errc::bad_input));
  }
}

}  // namespace keelson::test
