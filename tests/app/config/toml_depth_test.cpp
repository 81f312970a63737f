#include <keelson/limits.hpp>
#include "app/config/toml.hpp"
#include "support/check.hpp"

namespace keelson::test {
namespace {

std::string dotted_key(std::size_t parts) {
  std::string key = "a";
  while (--parts > 0) key += ".a";
  return key;
}

TEST_CASE("TOML that nests too deep is refused before it is parsed", "[config]") {
  const std::string huge = dotted_key(400'000);
  for (const std::string& line :
       {dotted_key(limits::config_depth + 1) + " = 1", huge + " = 1", '[' + huge + ']',
        "b = {" + huge + " = 1}", R"(b = ["""x"""", '\', "\"", {)" + huge + " = 1}]",
        "b = " + std::string(limits::config_depth + 1, '[')}) {
    CAPTURE(line.substr(0, 40));
    CHECK(error_of(app::parse_config("# it's\n" + line, "a.toml")).text() ==
          "a.toml:2: nested more than 16 levels deep");
  }
  CHECK_FALSE(app::parse_toml_strings("[{" + huge + " = 1}]"));
}

TEST_CASE("dots and brackets in TOML's strings and comments are not nesting", "[config]") {
  const std::string noise = dotted_key(100) + std::string(100, '[');
  for (const std::string& text :
       {dotted_key(limits::config_depth) + " = 1.5", "# " + noise, R"(a = "\")" + noise + '"',
        "a = '" + noise + "'", "a = '''it's\n" + noise + "'''", R"(a = """")" + noise + R"(""")"}) {
    CAPTURE(text.substr(0, 40));
    CHECK(app::parse_config(text, "a.toml").has_value());
  }
}

}  // namespace
}  // namespace keelson::test
