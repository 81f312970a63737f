#include "app/view/top_view.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "model/base/columns.hpp"

namespace keelson::app {
namespace {

using detail::Row;

std::string byte_size(std::size_t bytes) {
  if (bytes < 1024) return fmt::format("{}B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB"}) {
    if (amount < 1024) return fmt::format("{:.1f}{}", amount, unit);
    amount /= 1024;
  }
  return fmt::format("{:.1f}GiB", amount);
}

std::string seconds_cell(std::optional<double> seconds) {
  if (!seconds) return "-";
  const double shown = std::max(*seconds, 0.0);
  return shown < 120 ? fmt::format("{:.1f}s", shown) : fmt::format("{:.0f}m", shown / 60);
}

std::string text_cell(const std::string& text) { return text.empty() ? "-" : text; }

std::string shards_line(const ShardStatus& shards) {
  if (!shards.problem.empty()) return "  waiting: " + printable(shards.problem) + '\n';
  if (shards.count <= 1) return "";
  return fmt::format("  holds {} of {} shards{}{}{}; replicas sharing them: {}\n",
                     shards.held.size(), shards.count, shards.by_namespace ? " by namespace" : "",
                     shards.held.empty() ? "" : ": ", fmt::join(shards.held, ","), shards.replicas);
}

std::string state_cell(const ControllerStatus& loop) {
  if (!loop.started || (loop.sharded && loop.shards.empty())) return "waiting";
  return loop.sharded ? "sharded" : "active";
}

std::string top_heading(const detail::ActorsReport& report) {
  std::string heading = report.name;
  if (!report.identity.empty()) heading += " (" + report.identity + ")";
  heading += report.ready ? ": ready" : ": not ready";
  if (report.leadership == Leadership::leading) heading += ", leading";
  if (report.leadership == Leadership::standby && report.shards.held.empty())
    heading += ", on standby";
  if (report.dry_run) heading += ", dry run";
  heading = printable(heading) + '\n' + shards_line(report.shards);
  for (const std::string& wait : report.waiting_for) heading += "  " + printable(wait) + '\n';
  return heading;
}

std::vector<Row> controller_rows(const detail::ActorsReport& report) {
  std::vector<Row> rows{{"CONTROLLER", "STATE", "BACKLOG", "DELAYED", "RUNNING", "RATE", "RUNS",
                         "ERRORS", "FAILING", "OBJECTS", "CACHE"}};
  for (const ControllerStatus& loop : report.controllers) {
    rows.push_back({loop.name, state_cell(loop), fmt::to_string(loop.backlog + loop.mailbox),
                    fmt::to_string(loop.delayed),
                    fmt::format("{}/{}", loop.running, loop.concurrency),
                    fmt::format("{:.1f}/s", loop.per_second), fmt::to_string(loop.reconciles),
                    fmt::to_string(loop.errors), fmt::to_string(loop.failing),
                    fmt::to_string(loop.cached_objects), byte_size(loop.cached_bytes)});
  }
  return rows;
}

std::vector<Row> watch_rows(const detail::ActorsReport& report) {
  std::vector<Row> rows{
      {"WATCH", "STATE", "OBJECTS", "CACHE", "EVENTS", "RELISTS", "ERRORS", "QUIET", "LAST ERROR"}};
  for (const detail::WatchReport& watch : report.watches) {
    rows.push_back({watch.name, std::string{string_at(to_json(watch.phase), "")},
                    fmt::to_string(watch.objects), byte_size(watch.bytes),
                    fmt::to_string(watch.events), fmt::to_string(watch.relists),
                    fmt::to_string(watch.errors), seconds_cell(watch.seconds_since_contact),
                    text_cell(watch.last_error)});
  }
  return rows;
}

std::vector<Row> troubled_key_rows(const detail::ActorsReport& report) {
  std::vector<Row> rows{{"FAILING OR SLOW", "CONTROLLER", "FAILURES", "RUNNING", "RETRY IN",
                         "WOKEN BY", "LAST ERROR"}};
  for (const ControllerStatus& loop : report.controllers) {
    for (const KeyStatus& key : loop.keys) {
      rows.push_back({key.key, loop.name, fmt::to_string(key.failures),
                      seconds_cell(key.running_seconds), seconds_cell(key.retry_in_seconds),
                      text_cell(key.woken_by), text_cell(key.last_error)});
    }
  }
  return rows;
}

}  // namespace

std::string top_view(const detail::ActorsReport& report) {
  std::string view = top_heading(report);
  for (const auto& rows :
       {controller_rows(report), watch_rows(report), troubled_key_rows(report)}) {
    if (rows.size() > 1) view += '\n' + detail::align_columns(rows);
  }
  return view;
}

}  // namespace keelson::app
