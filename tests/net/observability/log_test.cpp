#include <keelson/log.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>
#include <keelson/time.hpp>

#include <fcntl.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <sstream>
#include "support/check.hpp"

namespace keelson::test::logging {

std::string stderr_of(const std::function<void()>& work) {
  const testkit::TempDir folder;
  const int file = ::creat((folder / "log").c_str(), 0600);
  const int real = ::dup(STDERR_FILENO);
  ::dup2(file, STDERR_FILENO);
  work();
  ::dup2(real, STDERR_FILENO);
  ::close(real);
  ::close(file);
  return must(read_text_file(folder / "log"));
}

TEST_CASE("a text record is one line, whatever the cluster wrote", "[log]") {
  const std::string line = stderr_of([] {
    Logger{}
        .with("loop", "signer")
        .warning("100% {done}\n",
                 {{"key", "a/b"}, {"note", "x\" y=\"z\x1b[2J\n\xff"}, {"empty", ""}});
  });
  const auto space = line.find(' ');
  CHECK(parse_time(line.substr(0, space)).has_value());
  CHECK(line.substr(space + 1) ==
        R"(warning 100% {done}\n loop=signer key=a/b note="x\" y=\"z\x1b[2J\n\xff" empty="")"
        "\n");
}

TEST_CASE("a JSON record is one valid object", "[log]") {
  const std::string line = stderr_of([] {
    Logger{LogFormat::json}.error("it \"broke\"", {{"diff", "-a\n+b\xff"}, {"level", "mine"}});
  });
  CHECK(std::ranges::count(line, '\n') == 1);
  Json record = json(line);
  CHECK(parse_time(string_at(record, "/time")).has_value());
  record.as_object().erase("time");
  CHECK(record == json(R"({"level":"error","msg":"it \"broke\"","diff":"-a\n+b\\xff",
                           "field.level":"mine"})"));
}

TEST_CASE("a logger shares its level with those made from it, and with no other", "[log]") {
  std::vector<std::string> heard;
  const Logger parent{[&](const LogRecord& record) { heard.emplace_back(record.message); }};
  const Logger child = parent.with("a", "b");
  child.debug("too quiet");
  parent.set_level(LogLevel::debug);
  child.debug("heard");
  parent.set_level(LogLevel::off);
  child.error("silenced");
  CHECK(heard == std::vector<std::string>{"heard"});

  Logger{}.set_level(LogLevel::off);
  CHECK(Logger{}.enabled(LogLevel::info));
  CHECK(spdlog::get("keelson") == nullptr);
}

TEST_CASE("an embedder's spdlog logger keeps its level and pattern", "[log]") {
  std::ostringstream out;
  const auto theirs = std::make_shared<spdlog::logger>(
      "app", std::make_shared<spdlog::sinks::ostream_sink_mt>(out));
  theirs->set_pattern("%n|%l|%v");
  theirs->set_level(spdlog::level::warn);
  const Logger log{theirs};
  log.info("too quiet");
  log.error("{} failed", {{"key", "a\nb"}});
  CHECK(out.str() == "app|error|{} failed key=a\\nb\n");
}

}  // namespace keelson::test::logging
