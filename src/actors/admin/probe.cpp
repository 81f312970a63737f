#include "actors/admin/probe.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {

ServerResponse answer_probe(const Probe& probe, const std::vector<HealthCheck>& checks) {
  std::string lines;
  bool passed = true;
  for (const auto& [name, problem] : checks) {
    if (!probe.only.empty() && name != probe.only) continue;
    if (std::ranges::find(probe.excluded, name) != probe.excluded.end()) {
      lines += fmt::format("[+]{} excluded: ok\n", printable(name));
    } else if (problem.empty()) {
      lines += fmt::format("[+]{} ok\n", printable(name));
    } else {
      passed = false;
      lines += fmt::format("[-]{} failed: {}\n", printable(name),
                           probe.show_reasons ? printable(problem) : "reason withheld");
    }
  }
  if (!probe.only.empty() && lines.empty())
    return ServerResponse::text(404, "there is no such check\n");
  if (passed && !probe.verbose) return ServerResponse::text(200, "ok");
  return ServerResponse::text(
      passed ? 200 : 500,
      fmt::format("{}{} check {}\n", lines, probe.endpoint, passed ? "passed" : "failed"));
}

}  // namespace keelson::detail
