#include <keelson/log.hpp>
#include <keelson/metrics.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include <keelson/text.hpp>
#include <keelson/time.hpp>

#include <fcntl.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <future>
#include <sstream>
#include "net/telemetry/stderr_writer.hpp"
#include "support/check.hpp"

namespace keelson::test::logging {

/// Closes `descriptor` afterwards.
void with_stderr(int descriptor, const std::function<void()>& work) {
  const int real = ::dup(STDERR_FILENO);
  ::dup2(descriptor, STDERR_FILENO);
  work();
  ::dup2(real, STDERR_FILENO);
  ::close(real);
  ::close(descriptor);
}

std::string stderr_of(const std::function<void()>& work) {
  const testkit::TempDir folder;
  with_stderr(::creat((folder / "log").c_str(), 0600), work);
  return must(read_text_file(folder / "log"));
}

struct Ends {
  int reader = -1;
  int writer = -1;
};

Ends open_pipe() {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  return {ends[0], ends[1]};
}

Ends open_terminal() {
  const int reader = ::posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE(::unlockpt(reader) == 0);
  return {reader, ::open(::ptsname(reader), O_WRONLY | O_NOCTTY)};
}

std::string read_and_close(int descriptor) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(descriptor, block.data(), block.size())) > 0;) {
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  ::close(descriptor);
  return text;
}

TEST_CASE("lines that nobody reads are kept up to a bound, and the rest are counted", "[log]") {
  constexpr std::int64_t total = 1000;
  const Ends ends = GENERATE(true, false) ? open_pipe() : open_terminal();
  auto& writer = detail::StderrWriter::instance();
  const std::uint64_t dropped_before = writer.dropped();
  std::future<std::string> read;
  with_stderr(ends.writer, [&] {
    const Logger log{LogFormat::json};
    for (std::int64_t number = 0; number < total; ++number) {
      log.info(std::string(5000, 'x'), {{"number", std::to_string(number)}});
    }
    read = std::async(std::launch::async, read_and_close, ends.reader);
    writer.flush();
  });

  const std::string text = read.get();
  CHECK(text.size() < 1'300'000);
  std::int64_t next = 0;
  std::uint64_t reported = 0;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    const Json record = json(line);
    if (const std::string gap{string_at(record, "/lines")}; !gap.empty()) {
      reported += std::stoul(gap);
      next += std::stol(gap);
    } else {
      REQUIRE(string_at(record, "/number") == std::to_string(next++));
    }
  }
  CHECK(next == total);
  CHECK(reported == writer.dropped() - dropped_before);
  CHECK(contains(Metrics{}.render(),
                 "\nkeelson_log_dropped_lines_total " + std::to_string(writer.dropped())));
}

TEST_CASE("a stderr that its reader has closed costs only the lines", "[log]") {
  const Ends ends = open_pipe();
  ::close(ends.reader);
  const std::uint64_t dropped_before = detail::StderrWriter::instance().dropped();
  with_stderr(ends.writer, [] { Logger{}.error("unheard"); });
  CHECK(detail::StderrWriter::instance().dropped() == dropped_before + 1);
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
