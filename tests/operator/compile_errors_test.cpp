#include <keelson/testkit/process.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include "support/check.hpp"
#include "support/paths.hpp"

#include <sstream>

namespace keelson::test {

TEST_CASE("a mistake that types can show is one compile error, which says what to do", "[crd]") {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"Crd<Thing>{}.member(&Spec::text).minimum(1);", "minimum() is for a number"},
      {"Crd<Thing>{}.member(&Spec::count).max_length(1);", "max_length() is for a string"},
      {"Crd<Thing>{}.member(&Spec::list).pattern({});", "call elements() first"},
      {"Crd<Thing>{}.member(&Spec::count).default_value(1);", "give this member an initialiser"},
      {"Crd<Thing>{}.member(&Spec::list).list_keys(&Spec::text);",
       "members of the list's elements"},
      {"Crd<Thing>{}.scale(&Spec::text, &Spec::count);", "scale() takes two integers"},
      {"Crd<Spec> crd;", "a kind needs `static constexpr std::string_view api_version"},
      {"Crd<Opaque> crd;", "give a struct BOOST_DESCRIBE_STRUCT"},
      {"const Flag<float>* flag = nullptr; (void)sizeof(*flag);", "a Flag is a bool, int"}};
  std::string source = R"(#include <keelson/operator.hpp>
    using namespace keelson;
    struct Spec { std::string text; int count = 0; std::vector<std::string> list; };
    BOOST_DESCRIBE_STRUCT(Spec, (), (text, count, list))
    struct Thing {
      static constexpr std::string_view api_version = "a.b/v1", kind = "Thing";
      ObjectMeta metadata;
      Spec spec;
    };
    BOOST_DESCRIBE_STRUCT(Thing, (), (metadata, spec))
    struct Undescribed { int count = 0; };
    struct Opaque {
      static constexpr std::string_view api_version = "a.b/v1", kind = "Opaque";
      ObjectMeta metadata;
      Undescribed spec;
    };
    BOOST_DESCRIBE_STRUCT(Opaque, (), (metadata, spec))
    void mistakes() {)";
  for (const auto& mistake : mistakes) source += "\n{ " + mistake.first + " }";

  const testkit::TempDir folder;
  const testkit::Exit compiled = testkit::run_command(
      {.args = {"sh", keelson_program().parent_path() / "tests/check-syntax.sh",
                folder.write("mistakes.cpp", source + "}\n")}});
  std::vector<std::string> errors;
  std::istringstream lines{compiled.err};
  for (std::string line; std::getline(lines, line);) {
    if (contains(line, "error: ")) errors.push_back(line);
  }
  CAPTURE(errors);
  CHECK(errors.size() == mistakes.size());
  for (const auto& mistake : mistakes) {
    CAPTURE(mistake.first);
    CHECK(std::ranges::any_of(errors,
                              [&](const auto& one) { return contains(one, mistake.second); }));
  }
}

}  // namespace keelson::test
