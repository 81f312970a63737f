#include <keelson/limits.hpp>
#include <keelson/yaml.hpp>
#include "support/check.hpp"

#include <random>
#include <string>
#include <vector>

namespace keelson::test {
namespace {

std::string repeated(std::string_view part, std::size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

struct YamlRow {
  std::string yaml;
  std::string expected;
};

std::string yaml_problem(std::string_view text) {
  const Error error = error_of(parse_yaml_documents(text, "a.yaml"));
  CHECK(error.code == Errc::bad_input);
  return error.text();
}

/// "number@line" for each document.
std::string yaml_places(std::string_view text) {
  std::string places;
  for (const auto& document : must(parse_yaml_documents(text))) {
    places += std::to_string(document.number) + "@" + std::to_string(document.line) + " ";
  }
  return places;
}

std::string awkward_text(std::mt19937& random) {
  static const std::vector<std::string> pieces{
      "",  " ", "\n", "\t", "\r", "a",   "no",   "~",    "0",      "1e3",    "0x1",    "-",
      ":", "#", "'",  "\"", "\\", "---", "...",  "<<",   "{",      "[",      "*",      "&",
      "%", "|", "é",  "😀", ".",  "_",   ".inf", "\x1b", "\u0085", "\u2028", "\uFEFF", "\xff"};
  std::string text;
  for (auto count = random() % 5; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

Json awkward_value(std::mt19937& random, int depth) {
  switch (random() % (depth == 0 ? 6 : 9)) {
    case 0: return random() % 2 == 0 ? Json(nullptr) : Json(random() % 2 == 0);
    case 1: return static_cast<std::int64_t>(random()) - 2'000'000'000;
    case 2: return static_cast<double>(random()) / 1e7;
    case 6: {
      JsonArray items;
      for (auto count = random() % 4; count > 0; --count) {
        items.push_back(awkward_value(random, depth - 1));
      }
      return items;
    }
    case 7:
    case 8: {
      JsonObject members;
      for (auto count = random() % 4; count > 0; --count) {
        members[awkward_text(random)] = awkward_value(random, depth - 1);
      }
      return members;
    }
    default: return Json(awkward_text(random));
  }
}

}  // namespace

TEST_CASE("YAML scalars mean what they mean to kubectl", "[yaml]") {
  const std::vector<YamlRow> rows{
      {"[yes, No, on, OFF, y, n, True]", "[true,false,true,false,true,false,true]"},
      {"[yEs, 'yes', \"1\", nULL]", R"(["yEs","yes","1","nULL"])"},
      {"[~, null, NULL]", "[null,null,null]"},
      {"[0644, 0o17, 0x1F, 0b101, 1_000, +7, -0x10, 089]", "[420,15,31,5,1000,7,-16,89]"},
      {"[3.0, 1e3, 1., .5, -1.25, 0.1]", "[3,1000,1,0.5,-1.25,0.1]"},
      {"[-9223372036854775808, 18446744073709551615]",
       "[-9223372036854775808,18446744073709551615]"},
      {"[2001-12-14, 1:30, 1.2.3, 1e999, 0x, 500m, -, ., +inf, _1]",
       R"(["2001-12-14","1:30","1.2.3","1e999","0x","500m","-",".","+inf","_1"])"},
      {"[!!str 1, !!int '2', !!float 3, !!binary aGk=, !mine 4]", R"(["1",2,3,"hi","4"])"},
      {"1: a\non: b\n1.5: c\n0x10: d", R"({"1":"a","true":"b","1.5":"c","16":"d"})"},
      {"a: 1\na: 2\nb:", R"({"a":2,"b":null})"},
      {"a: |\r\n  x\r\n  y\r\nb: >-\r\n  x\r\n  y\r\n", R"({"a":"x\ny\n","b":"x y"})"},
  };
  for (const auto& row : rows) {
    INFO(row.yaml);
    CHECK(must(parse_yaml(row.yaml)) == json(row.expected));
  }
}

TEST_CASE("aliases and merge keys are expanded as kubectl expands them", "[yaml]") {
  const std::string anchors = "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nout: ";
  const std::vector<YamlRow> rows{
      {"*a", R"({"p":1,"q":1})"},
      {"{<<: *a, q: 3}", R"({"p":1,"q":3})"},
      {"{q: 3, <<: *a}", R"({"p":1,"q":1})"},
      {"{<<: [*a, *b]}", R"({"p":1,"q":1,"r":2})"},
      {"{'<<': *b}", R"({"<<":{"q":2,"r":2}})"},
      {"[&a 5, *a]", "[5,5]"},
  };
  for (const auto& row : rows) {
    INFO(row.yaml);
    CHECK(must(parse_yaml(anchors + row.yaml)).at("out") == json(row.expected));
  }
}

TEST_CASE("documents know their number and line", "[yaml]") {
  CHECK(yaml_places("").empty());
  CHECK(yaml_places("# only a comment\n").empty());
  CHECK(yaml_places("a: 1\n---\nb: 2") == "1@1 2@3 ");
  CHECK(yaml_places("# head\n---\n# Source: x\na: 1\n---\n---\nnull\n--- # c\nb: 2\n---\n") ==
        "1@4 4@9 ");
  CHECK(yaml_places("a: 1\r\n---\r\n\xEF\xBB\xBF"
                    "b: 2\r\n...\r\n") == "1@1 2@3 ");
  CHECK(yaml_places("a: 1\n\uFEFF---\nb: 2\n") == "1@1 2@3 ");
  CHECK(yaml_places("%YAML 1.1\n---\na: 1\n") == "1@3 ");
  CHECK(yaml_places("\n{\n\t\"a\": 1\n}\n{\"b\": \"\\ud83d\\ude00\"}{}\n---\nc: 3") ==
        "1@2 2@5 3@5 4@7 ");
  CHECK(yaml_places("{a: 1}\n---\n{\"b\": 2,} # flow style") == "1@1 2@3 ");
  CHECK(must(parse_yaml("# nothing")).is_null());
  CHECK(contains(error_of(parse_yaml("a: 1\n---\nb: 2")).text(), "line 3: a second document"));
}

TEST_CASE("bad YAML is refused with its line and cause", "[yaml]") {
  const std::vector<YamlRow> rows{
      {"a: 1\n---\nb: 'open\n", "quoted scalar that starts on line 3"},
      {"a:\n\tb: 1\n", "a.yaml:2: invalid YAML"},
      {"a:\n\tb: 1\n", "indent with spaces"},
      {"```yaml\na: 1\n```\n", "Markdown fence"},
      {"a:\u00a01\nb: 2\n", "no-break space"},
      {"a: 1\n{{- if .Values.b }}\nb: 2\n", "template that was not rendered"},
      {"// mine\n{\n\"a\": 1}", "comments start with #"},
      {"a: 1\nb: caf\xe9\n", "a.yaml:2: not UTF-8"},
      {"a: &x 1\n---\nb: *x\n", "a.yaml:3: an alias has no anchor"},
      {"a: &x [*x]\n", "a.yaml:1: an alias refers to the value that contains it"},
      {"a:\n  <<: 3\n", "a.yaml:2: the merge key"},
      {"a: 1\nb: {{ .Values.b }}\n", "a.yaml:2: a key is a mapping"},
      {"~: 1\n", "a.yaml:1: a key is empty"},
      {"a: -.inf\n", "a.yaml:1: JSON has no infinity"},
      {"a: !!int x\n", "a.yaml:1: the value does not fit its tag !!int"},
      {"{\"a\": 1,\n \"b\": [}\n", "a.yaml:2: invalid JSON"},
  };
  for (const auto& row : rows) {
    const std::string problem = yaml_problem(row.yaml);
    INFO(problem);
    CHECK(contains(problem, row.expected));
  }
}

TEST_CASE("YAML beyond the limits is refused", "[yaml]") {
  const auto nested = [](std::size_t depth, const std::string& core = "") {
    return std::string(depth, '[') + core + std::string(depth, ']');
  };
  CHECK(parse_yaml(nested(limits::yaml_bracket_depth)).has_value());
  CHECK(contains(yaml_problem(nested(limits::yaml_bracket_depth + 1)), "more than 100 levels"));
  CHECK(parse_yaml(repeated("- ", limits::yaml_depth)).has_value());
  CHECK(contains(yaml_problem(repeated("- ", limits::yaml_depth + 1)), "more than 1000 levels"));
  CHECK(contains(
      yaml_problem("a: &a\n " + repeated("- ", 600) + "\nb:\n " + repeated("- ", 600) + "*a"),
      "more than 1000 levels"));
  CHECK(parse_yaml("{\"a\":" + nested(3000) + "}").has_value());
  CHECK(contains(yaml_problem("{\"a\":" + nested(1'000'000) + "}"), "more than 4096 levels"));
  CHECK(yaml_problem(std::string(limits::yaml_bytes + 1, '#')) ==
        "a.yaml: larger than the limit of 64 MiB");

  std::string bomb = "k0: &k0 [lol]\n";
  for (int level = 1; level < 40; ++level) {
    const std::string name = "k" + std::to_string(level);
    const std::string below = "*k" + std::to_string(level - 1);
    bomb.append(name).append(": &").append(name).append(" [");
    bomb.append(below).append(", ").append(below).append("]\n");
  }
  CHECK(contains(yaml_problem(bomb), "copy is larger than the limit of 64 MiB"));
  const std::string merges = repeated("{<<: ", 90) + "{a: " + std::string(1'000'000, 'x');
  CHECK(contains(yaml_problem(merges + std::string(91, '}')), "copy is larger than"));
}

TEST_CASE("a stream is bounded in values and documents, in YAML and JSON together", "[yaml]") {
  const std::string most = R"({"a":[)" + repeated("0,", limits::yaml_values - 4) + "0]}\n";
  CHECK(parse_yaml(most).has_value());
  for (const std::string& text : {most + "{}", most + "---\na", "a\n---\n" + most}) {
    CHECK(contains(yaml_problem(text), "more than the limit of 4000000 values"));
  }
  for (const char* document : {"{}", "---\n", "a\n--- "}) {
    CHECK(contains(yaml_problem(repeated(document, limits::yaml_documents + 1)),
                   "more than the limit of 250000 documents"));
  }
  CHECK(yaml_problem("# a\n%TAG ! b\n---\n!c d") == "a.yaml:2: %TAG directives are not supported");
  CHECK(must(parse_yaml("a %TAG")) == "a %TAG");
}

TEST_CASE("YAML is written in block style, quoted only where it must be", "[yaml]") {
  CHECK(to_yaml(json(R"({"kind":"A","list":[1,{"on":"no"}],"none":{},"text":"a\nb\n",
                         "cpu":"100m","ip":"10.0.0.1","day":"2024-01-02","half":0.5})")) ==
        "kind: A\nlist:\n- 1\n- \"on\": \"no\"\nnone: {}\ntext: |\n  a\n  b\n"
        "cpu: 100m\nip: 10.0.0.1\nday: \"2024-01-02\"\nhalf: 0.5\n");
}

TEST_CASE("bytes that only look like UTF-8 are written as binary", "[yaml]") {
  CHECK(to_yaml(Json("\xED\xA0\x80")) == "!!binary 7aCA\n");
  CHECK(to_yaml(Json("\xF6\x96\x8B\xA1")) == "!!binary 9paLoQ==\n");
}

TEST_CASE("any value written as YAML reads back the same", "[yaml]") {
  std::mt19937 random{6};
  for (int round = 0; round < 3000; ++round) {
    const Json value = awkward_value(random, 3);
    const std::string text = to_yaml(value);
    INFO(text);
    REQUIRE(same_value(must(parse_yaml(text)), value));
  }
}

}  // namespace keelson::test
