#pragma once
#include <keelson/testkit/process.hpp>

#include "bench/scenarios/report.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test {

inline testkit::Command bench_command(std::vector<std::string> args) {
  args.insert(args.begin(), keelson_program().parent_path() / "keelson-bench");
  return {.args = std::move(args)};
}

inline testkit::Exit run_bench(std::vector<std::string> args) {
  return testkit::run_command(bench_command(std::move(args)), 5 * testkit::patience);
}

/// What a run that must succeed prints with --json.
template <class Printed = bench::Report>
Printed printed_by(std::vector<std::string> args) {
  args.emplace_back("--json");
  const testkit::Exit exit = run_bench(std::move(args));
  INFO(exit);
  REQUIRE(exit.code == 0);
  return must(from_text<Printed>(exit.out));
}

}  // namespace keelson::test
