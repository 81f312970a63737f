#include "app/cli/command_line.hpp"

#include <keelson/testkit/process.hpp>
#include <keelson/version.hpp>

#include "app/cli/command.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test::command_line {
using namespace std::chrono_literals;
using Words = std::vector<std::string>;

struct Seen {
  std::string resource;
  std::string ns = "unset";
  bool all = false;
  Words files;
  Words sets;
  Words names;
  Duration timeout = 60s;
  LogFormat output = LogFormat::text;
  app::Invocation call;
};

Seen& seen() {
  static Seen last;
  return last;
}

class Sample : public app::Command {
 public:
  static constexpr About about{.name = "sample", .reaches_cluster = true};
  void declare(app::Flags& flags) override {
    flags.text("RESOURCE", "", got_.resource, "").required();
    flags.several("PATH", "", got_.files, "");
    flags.text("-n,--namespace", "NS", got_.ns, "");
    flags.boolean("-A,--all", got_.all, "");
    flags.several("-f", "PATH", got_.files, "");
    flags.several("--set", "K=V", got_.sets, "").takes = app::Flag::Takes::one_each;
    flags.list("--names", "A,B", got_.names, "");
    flags.duration("--timeout", got_.timeout, "");
    flags.choice("-o", got_.output, app::log_formats(), "");
  }
  Result<int> run(const app::Invocation& call) override {
    seen() = got_;
    seen().call = call;
    return 7;
  }

 private:
  Seen got_;
};
const app::RegisterCommand<Sample> sample;

class Raw final : public Sample {
 public:
  static constexpr About about{.name = "sample-raw", .raw_arguments = true};
};
const app::RegisterCommand<Raw> raw;

Seen after(Words arguments) {
  arguments.insert(arguments.begin(), "keelson");
  REQUIRE(app::run_command_line(arguments) == 7);
  return seen();
}

testkit::Exit program(Words arguments) {
  arguments.insert(arguments.begin(), keelson_program());
  return testkit::run_command({.args = std::move(arguments)});
}

TEST_CASE("flags reach their variables", "[command-line]") {
  const Seen got = after({"sample", "--set", "a=[1,2]", "pods", "-A", "--set=b=", "--names", "x,y",
                          "--names=z", "--timeout", "2m", "-ojson", "-f", "a", "-", "-f", "c"});
  CHECK(got.resource == "pods");
  CHECK(got.ns == "unset");
  CHECK(got.all);
  CHECK(got.sets == Words{"a=[1,2]", "b="});
  CHECK(got.names == Words{"x", "y", "z"});
  CHECK(got.timeout == 2min);
  CHECK(got.output == LogFormat::json);
  CHECK(got.files == Words{"a", "-", "c"});
}

TEST_CASE("flags may be spelled as they are for kubectl", "[command-line]") {
  CHECK(after({"sample", "pods", "-n=web"}).ns == "web");
  CHECK(after({"sample", "-n", "a", "-n", "b", "pods"}).ns == "b");
  CHECK(after({"sample", "--namespace=", "pods"}).ns.empty());
  CHECK_FALSE(after({"sample", "pods", "--all=false"}).all);
  CHECK_FALSE(after({"sample", "pods", "-A=false"}).all);
  CHECK(after({"sample", "pods", "-f", "[old]"}).files == Words{"[old]"});
  const Seen got =
      after({"--context", "east", "sample", "pods", "--kubeconfig=k", "--log-level", "debug"});
  CHECK(got.call.cluster.context == "east");
  CHECK(got.call.cluster.kubeconfig == "k");
  CHECK(got.call.log.enabled(LogLevel::debug));
}

TEST_CASE("several paths arrive as they were typed", "[command-line]") {
  CHECK(after({"sample", "pods", "a", "[b,c]", "-A", "-"}).files == Words{"a", "[b,c]", "-"});
  CHECK(after({"sample", "pods", "-f=[b,c]", "-f", "[]"}).files == Words{"[b,c]", "[]"});
}

TEST_CASE("an argument may be spelled like a command", "[command-line]") {
  CHECK(after({"sample", "top"}).resource == "top");
  CHECK(after({"sample", "sample", "-n", "top"}).ns == "top");
  CHECK(after({"sample", "pods", "-f", "a", "top"}).files == Words{"a", "top"});
}

TEST_CASE("a raw command gets its arguments untouched, also through a link", "[command-line]") {
  CHECK(after({"sample-raw", "-v=2", "--help", "--x="}).call.arguments ==
        Words{"-v=2", "--help", "--x="});
  REQUIRE(app::run_command_line({"/usr/bin/sample-raw", "-port", "1"}) == 7);
  CHECK(seen().call.arguments == Words{"-port", "1"});
}

TEST_CASE("help and version go to stdout and succeed", "[command-line]") {
  CHECK(program({"--version"}).out == "keelson " + std::string{version()} + "\n");
  CHECK(contains(program({"--help"}).out, "Exit codes:"));
  for (const auto& [name, entry] : app::Registry<app::Command>::all()) {
    if (name.starts_with("sample") || entry.about.raw_arguments) continue;
    const auto help = program({std::string{name}, "--help"});
    CAPTURE(help);
    CHECK(help.code == 0);
    CHECK(contains(help.out, "Examples:\n  "));
    CHECK(contains(help.out, "keelson " + std::string{name}));
  }
}

TEST_CASE("output that cannot be written is an error", "[command-line]") {
  const auto exit = testkit::run_command(
      {.args = {"/bin/sh", "-c",
                R"(exec "$0" manifests --only crds --controllers authenticator >/dev/full)",
                keelson_program()}});
  CHECK(exit.code == 1);
  CHECK(exit.err == "error: the output could not be written\n");
}

TEST_CASE("bad usage gets one line and exit 2", "[command-line]") {
  const std::vector<std::pair<Words, std::string>> rows{
      {{"tpo"}, R"(unknown command "tpo"; the nearest is top)"},
      {{"\x1b[2J\n"}, R"("\x1b[2J\n")"},
      {{"top", "--adress", "x"}, "--adress"},
      {{"top", "--address"}, "keelson top --help"},
      {{"top", "--interval", "soon"}, "--interval: "},
      {{"top", "--interval", "0"}, "--interval: must be at least"},
      {{"top", "--log-level", "loud"}, "--log-level: expected one of debug"},
  };
  for (const auto& [arguments, complaint] : rows) {
    const auto exit = program(arguments);
    CAPTURE(exit);
    CHECK(exit.code == 2);
    CHECK(exit.out.empty());
    CHECK(contains(exit.err, complaint));
    CHECK(std::ranges::count(exit.err, '\n') == 1);
  }
  CHECK(program({}).code == 2);
}

}  // namespace keelson::test::command_line
