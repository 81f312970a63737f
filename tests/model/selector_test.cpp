#include <keelson/selector.hpp>
#include "support/check.hpp"

namespace keelson::test::selecting {
namespace {

TEST_CASE("a name cannot add terms to its field selector", "[selector]") {
  CHECK(name_selector(R"(a,b=c\d)") == R"(metadata.name=a\,b\=c\\d)");
}

TEST_CASE("a selector means what kubectl's does, also once written back", "[selector]") {
  const Labels labels{{"app", "web"}, {"example.com/tier", "a"}, {"blank", ""}, {"in", "in"}};
  const std::vector<std::pair<std::string, bool>> rows{
      {"", true},
      {" app == web ", true},
      {"app=db", false},
      {"app=web,app=db", false},
      {"app!=db,absent!=x", true},
      {"app!=web", false},
      {"example.com/tier in (a, b),!canary", true},
      {"example.com/tier notin(a)", false},
      {"absent notin (a)", true},
      {"absent in (a)", false},
      {"blank=,blank in (),blank in (x,)", true},
      {"absent=", false},
      {"app,blank", true},
      {"!app", false},
      {"in in (in)", true},
  };
  for (const auto& [text, matches] : rows) {
    CAPTURE(text);
    const auto selector = must(LabelSelector::parse(text));
    CHECK(selector.matches(labels) == matches);
    CHECK(must(LabelSelector::parse(selector.text())) == selector);
  }
}

TEST_CASE("a bad selector is refused with the place", "[selector]") {
  for (const char* text : {",", "a,", "a b", "a in b", "a in (b", "!a=b", "a=b=c", "=b", "a>1",
                           "a=-b", "A.com/b", "a=b c"}) {
    CAPTURE(text);
    CHECK(LabelSelector::parse(text).is(Errc::bad_input));
  }
  CHECK(error_of(LabelSelector::parse("a=b, c=d$")).text() ==
        R"(label selector "a=b, c=d$": expected a label value at column 8)");
}

TEST_CASE("text that no label can hold never widens a selector", "[selector]") {
  const Labels labels{{"a", "b"}, {"c", "d"}};
  const std::vector<std::pair<LabelSelector, bool>> rows{
      {{.match_labels = {{"a", "b,c=d"}}}, false},
      {{.match_labels = {{"a,c", "d"}}}, false},
      {{.match_expressions = {{"a", SelectorOperator::In, {"x,b"}}}}, false},
      {{.match_expressions = {{"a", SelectorOperator::In, {}}}}, false},
      {{.match_expressions = {{"a", SelectorOperator::NotIn, {"x,b"}}}}, true},
  };
  for (const auto& [selector, matches] : rows) {
    CAPTURE(to_json(selector));
    CHECK(selector.matches(labels) == matches);
    CHECK(must(LabelSelector::parse(selector.text())).matches(labels) == matches);
  }
}

TEST_CASE("label keys and values follow the server's rules", "[selector]") {
  CHECK(is_label_value(std::string(63, 'a')));
  CHECK_FALSE(is_label_value(std::string(64, 'a')));
  CHECK(is_label_key(std::string(253, 'a') + "/A_b.c-d"));
  CHECK_FALSE(is_label_key(std::string(254, 'a') + "/a"));
  for (const char* key : {"", "/a", "a/", "a/b/c", "a..b/c", "a-.b/c", "a.-b/c", "_a", "é"}) {
    CAPTURE(key);
    CHECK_FALSE(is_label_key(key));
  }
}

}  // namespace
}  // namespace keelson::test::selecting
