#include <keelson/testkit/process.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test::new_and_types {
namespace {

using Words = std::vector<std::string>;

testkit::Exit keelson_in(const testkit::TempDir& folder, Words args, std::string input = {}) {
  args.insert(args.begin(), keelson_program());
  return testkit::run_command(
      {.args = std::move(args), .input = std::move(input), .directory = folder.path()});
}

TEST_CASE("a new project has its folder's name, and little code", "[new]") {
  const testkit::TempDir folder;
  REQUIRE(
      keelson_in(folder, {"new", "a/My_Op/", "--group", "widgets.io", "--kind", "Policy"}).code ==
      0);
  const auto file = [&](const char* name) {
    return must(read_text_file(folder / "a/My_Op" / name));
  };
  CHECK(contains(file("CMakeLists.txt"), "project(My_Op "));
  CHECK(contains(file("operator.cpp"), R"(.name = "my-op")"));
  CHECK(contains(file("api.hpp"), R"(api_version = "widgets.io/v1", kind = "Policy")"));
  CHECK(contains(file("api.hpp"), R"(plural = "policies")"));
  const std::string code =
      file("api.hpp") + file("main.cpp") + file("operator.hpp") + file("operator.cpp");
  CHECK(std::ranges::count(code, '\n') <= 120);
}

TEST_CASE("keelson new writes nothing if a file is in its way", "[new]") {
  const testkit::TempDir folder;
  const auto mine = folder.write("op/sample.yaml", "mine");
  const testkit::Exit refused = keelson_in(folder, {"new", "op", "--group", "a.b", "--kind", "K"});
  CHECK(refused.code == 2);
  CHECK(contains(refused.err, "op/sample.yaml"));
  CHECK(must(read_text_file(mine)) == "mine");
  CHECK(std::distance(std::filesystem::directory_iterator{folder / "op"}, {}) == 1);
}

TEST_CASE("keelson new refuses a name that would not build or install", "[new]") {
  const auto [words, expected] = GENERATE(table<Words, std::string>({
      {{"my op", "--group", "a.b", "--kind", "K"}, "cannot name an operator"},
      {{"test", "--group", "a.b", "--kind", "K"}, "CMake keeps the name"},
      {{"op", "--group", "nodot", "--kind", "K"}, "--group"},
      {{"op", "--group", "x.k8s.io", "--kind", "K"}, "Kubernetes' own"},
      {{"op", "--group", "a.b", "--kind", "K\"; int x"}, "--kind"},
      {{"op", "--group", "a.b", "--kind", "EOF"}, "--kind"},
      {{"op", "--group", "a.b", "--kind", "K", "--plural", "Ks"}, "--plural"},
  }));
  const testkit::TempDir folder;
  Words args = words;
  args.insert(args.begin(), "new");
  const testkit::Exit refused = keelson_in(folder, args);
  CAPTURE(words, refused.err);
  CHECK(refused.code == 2);
  CHECK(contains(refused.err, expected));
  CHECK(is_empty(folder.path()));
}

TEST_CASE("keelson types reads a file however it was saved, and names what it cannot use",
          "[types]") {
  const testkit::TempDir folder;
  const std::string clean = must(read_text_file(source_root() / "tests/types/awkward.yaml"));
  std::string windows = "\xef\xbb\xbf";
  for (const char letter : clean) windows += letter == '\n' ? "\r\n" : std::string{letter};
  const auto types = [&](const std::string& input, Words more = {}) {
    more.insert(more.begin(), {"types", "-f", "-"});
    return keelson_in(folder, more, input);
  };
  CHECK(contains(types(clean, {"--cpp-namespace", "a::b"}).out, "namespace a::b {"));
  CHECK(types(windows).out == types(clean).out);
  CHECK(contains(types(clean, {"--api-version", "v2"}).err, "Class has no v2"));
  CHECK(contains(types(clean, {"--cpp-namespace", "a{"}).err, "--cpp-namespace"));
  const testkit::Exit other = types("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
  CHECK(other.code == 2);
  CHECK(contains(other.err, "found no CustomResourceDefinition"));
}

}  // namespace
}  // namespace keelson::test::new_and_types
