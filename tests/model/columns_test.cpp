#include "model/base/columns.hpp"

#include "support/check.hpp"

namespace keelson::test {

TEST_CASE("a table keeps its key column as the width shrinks", "[columns]") {
  const std::vector<detail::Row> rows{
      {"NAME", "STATE", "NOTE"}, {"abcdefghij", "up", "a\nlong one"}, {"b", "down", ""}};
  CHECK(detail::align_columns(rows) ==
        "NAME        STATE  NOTE\n"
        "abcdefghij  up     a\\nlong one\n"
        "b           down\n");
  CHECK(detail::align_columns(rows, {.width = 15, .key_column = 1, .colours = {"", "<"}}) ==
        "NAME    STATE\n"
        "abc...  <up\x1b[0m\n"
        "b       down\n");
}

TEST_CASE("one very long cell does not widen the other rows", "[columns]") {
  const std::string huge(100'000, 'x');
  const std::vector<detail::Row> rows{
      {"NAME", "STATE", "NOTE"}, {huge, "up", huge}, {"b", huge, "c"}};
  const bool as_expected =
      detail::align_columns(rows, {.key_column = 1}) ==
      "NAME  STATE  NOTE\n" + huge + "  up     " + huge + "\nb     " + huge + "  c\n";
  CHECK(as_expected);
  CHECK(detail::align_columns({{"NAME", "STATE"}, {huge, "up"}}, {.width = 15, .key_column = 1}) ==
        "NAME    STATE\n"
        "xxx...  up\n");
}

TEST_CASE("a frame neither wraps nor scrolls", "[columns]") {
  using Lines = std::vector<std::string>;
  CHECK(detail::fit_screen("abcdefg\nabéxyz\n", {.columns = 6, .lines = 3}) ==
        Lines{"abc...", "ab..."});
  CHECK(detail::fit_screen("a\nb\nc\nd\n", {.lines = 3}) == Lines{"a", "... and 3 more lines"});
}

}  // namespace keelson::test
