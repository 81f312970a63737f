#include <keelson/kinds/core.hpp>
#include "support/check.hpp"

#include <random>

namespace {
using namespace keelson;

enum class Shade : std::uint8_t { light, dark };
BOOST_DESCRIBE_ENUM(Shade, light, dark)

struct Branch {
  std::string name;
  std::uint8_t small = 7;
  std::int64_t large = 0;
  std::uint64_t count = 0;
  bool flag = true;
  double ratio = 0;
  Shade shade = Shade::light;
  std::optional<std::int32_t> maybe;
  std::optional<Quantity> amount;
  std::vector<bool> bits;
  std::vector<std::optional<std::string>> words;
  std::map<std::string, int> sizes;
  Bytes data;
  WallTime when;
  Json anything;
  std::vector<Branch> branches;
};
BOOST_DESCRIBE_STRUCT(Branch, (),
                      (name, small, large, count, flag, ratio, shade, maybe, amount, bits, words,
                       sizes, data, when, anything, branches))

constexpr std::string_view branch_text =
    R"({"name":"a\u003cb \"é\"","small":255,"large":-9223372036854775808,"count":12,"flag":false,)"
    R"("ratio":0.1,"shade":"dark","maybe":0,"amount":"64Mi","bits":[true,false],)"
    R"("unknown":{"x":[1.5e3,"ü",null]},"words":["x",null,""],"sizes":{"b":1,"a\n":null,"c":-2},)"
    R"("data":"aGk=","when":"2026-01-02T03:04:05Z","anything":{"k":[1,2.5]},)"
    R"("branches":[{"maybe":null,"name":"x","amount":2},{"branches":[{}],"count":1}]})";

template <class T>
std::string outcome_of(const Result<T>& result) {
  return result ? to_text(to_json(*result)) : result.error().text();
}

template <class T>
std::string by_tree(std::string_view text) {
  const auto json = parse_json(text);
  return json ? outcome_of(from_json<T>(*json)) : json.error().text();
}

template <class T>
bool needs_no_tree(std::string_view text) {
  T out{};
  return detail::read_json_text(text, &out, detail::read_erased<T>);
}

TEST_CASE("what an API server sends is decoded with no tree") {
  CHECK(needs_no_tree<Branch>(branch_text));
  CHECK(needs_no_tree<Branch>(std::string{branch_text} + '\n'));
  const auto branch = from_text<Branch>(branch_text).value();
  CHECK(branch.name == "a<b \"é\"");
  CHECK(branch.sizes == std::map<std::string, int>{{"a\n", 0}, {"b", 1}, {"c", -2}});
  CHECK(branch.branches.at(1).branches.at(0).small == 7);
}

TEST_CASE("the cursor leaves to the tree what it could get wrong") {
  std::string deep;
  for (int level = 0; level < 100; ++level) deep = R"({"branches":[)" + deep + "]}";
  const std::vector<std::string> texts{
      R"({"name":"a","name":null})",
      R"({"sizes":{"a":1,"a":null}})",
      R"({"small":256})",
      R"({"count":-1})",
      R"({"count":18446744073709551615})",
      R"({"large":1.0})",
      R"({"name":"a"} x)",
      R"({"other":)" + std::string(4096, '[') + std::string(4096, ']') + '}',
      deep};
  for (const std::string& text : texts) {
    CAPTURE(text.substr(0, 60));
    CHECK_FALSE(needs_no_tree<Branch>(text));
    CHECK(outcome_of(from_text<Branch>(text)) == by_tree<Branch>(text));
  }
}

TEST_CASE("decoding text agrees with decoding its tree, however the text is damaged") {
  const std::vector<std::string> pieces{"\"",        ",",
                                        ":",         "{",
                                        "}",         "[",
                                        "]",         "\\",
                                        " ",         "-",
                                        "0",         "9",
                                        ".5",        "e2",
                                        "\x01",      "\xFF",
                                        "é",         "null",
                                        "true",      "\"\"",
                                        "[]",        "{}",
                                        "\\u00",     "a",
                                        "300",       R"("name":"z",)",
                                        R"("a":1,)", R"("maybe":null,)"};
  std::mt19937 random{20261225};
  std::size_t quick = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text{branch_text};
    for (auto edits = 1 + (random() % 2); edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3,
                   random() % 4 == 0 ? "" : pieces[random() % pieces.size()]);
    }
    if (!needs_no_tree<Branch>(text)) continue;
    ++quick;
    CAPTURE(text);
    REQUIRE(outcome_of(from_text<Branch>(text)) == by_tree<Branch>(text));
  }
  CHECK(quick > 1000);
}

}  // namespace
