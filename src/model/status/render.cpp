#include "model/status/render.hpp"
#include <keelson/text.hpp>
#include "model/status/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

namespace keelson::judging {
namespace {

constexpr std::size_t status_column = 3;
using Cells = std::array<std::string, 5>;

std::string_view colour_of(ObjectStatus status) {
  switch (status) {
    case ObjectStatus::current: return "\x1b[32m";
    case ObjectStatus::failed: return "\x1b[31m";
    case ObjectStatus::in_progress:
    case ObjectStatus::terminating: return "\x1b[33m";
    case ObjectStatus::unknown:
    case ObjectStatus::not_found: break;
  }
  return "\x1b[2m";
}

/// At most `columns` columns wide, whatever script it is in.
std::string cut_to(std::string_view text, std::size_t columns) {
  if (text.size() <= columns) return std::string{text};
  // No character is wider than its UTF-8 is long.
  return columns < 3 ? "" : fmt::format("{}...", truncate_utf8(text, columns - 3));
}

std::string table_of(const std::vector<const ResourceStatus*>& rows, std::size_t columns,
                     bool colour) {
  std::vector<Cells> lines{{"KIND", "NAMESPACE", "NAME", "STATUS", "MESSAGE"}};
  for (const ResourceStatus* row : rows) {
    const StatusVerdict& verdict = row->verdict;
    lines.push_back({printable(row->kind.text()),
                     row->key.ns.empty() ? "-" : printable(row->key.ns),
                     row->key.name.empty() ? "-" : printable(row->key.name),
                     std::string{to_string(verdict.status)},
                     printable(verdict.message.empty() ? verdict.reason : verdict.message)});
  }
  std::array<std::size_t, status_column + 1> widths{};
  for (const Cells& cells : lines) {
    for (std::size_t at = 0; at <= status_column; ++at) {
      widths.at(at) = std::max(widths.at(at), cells.at(at).size() + 2);
    }
  }
  // Long names give way, so that the status always shows.
  const auto names = std::span{widths}.first<status_column>();
  while (names[0] + names[1] + names[2] + widths.back() > columns && std::ranges::max(names) > 6) {
    --*std::ranges::max_element(names);
  }

  std::string table;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const Cells& cells = lines[number];
    std::size_t room = columns;
    for (std::size_t at = 0; at <= status_column; ++at) {
      const bool painted = colour && number > 0 && at == status_column;
      table += fmt::format("{}{:<{}}{}", painted ? colour_of(rows[number - 1]->verdict.status) : "",
                           cut_to(cells.at(at), widths.at(at) - 2), widths.at(at),
                           painted ? "\x1b[0m" : "");
      room -= std::min(room, widths.at(at));
    }
    table += cut_to(cells.back(), room) + '\n';
  }
  return table;
}

std::vector<const ResourceStatus*> rows_of(const StatusReport& report) {
  std::vector<const ResourceStatus*> rows;
  rows.reserve(report.resources.size());
  for (const ResourceStatus& row : report.resources) rows.push_back(&row);
  return rows;
}

std::size_t count_at_goal(const StatusReport& report, WaitGoal goal) {
  return static_cast<std::size_t>(std::ranges::count(
      report.resources, status_at(goal), [](const auto& row) { return row.verdict.status; }));
}

std::string whole_seconds(Duration duration) {
  return format_duration(std::chrono::floor<std::chrono::seconds>(duration));
}

/// JSON escapes C0 controls itself. This does the same for the rest of what steers a terminal.
std::string terminal_safe_json(std::string_view json) {
  std::string safe;
  while (!json.empty()) {
    std::size_t length = 1;
    while (truncate_utf8(json, length).empty()) ++length;
    const std::string shown = printable(json.substr(0, length));
    const bool byte_escape = shown.starts_with("\\x");
    if (!byte_escape) {
      safe += shown;
    } else {
      safe += json.front() == '\x7f' ? "\\u007f" : "\\ufffd";
    }
    json.remove_prefix(length);
  }
  return safe;
}

}  // namespace

std::string render_json(const StatusReport& report) {
  JsonArray resources;
  for (const auto& [kind, key, verdict] : report.resources) {
    resources.push_back(JsonObject{{"group", kind.group},
                                   {"kind", kind.name},
                                   {"namespace", key.ns},
                                   {"name", key.name},
                                   {"status", to_string(verdict.status)},
                                   {"reason", verdict.reason},
                                   {"message", verdict.message}});
  }
  JsonObject whole{{"status", to_string(report.status)}, {"resources", nullptr}};
  whole["resources"] = std::move(resources);
  return terminal_safe_json(to_text(Json(std::move(whole)))) + '\n';
}

std::string render_table(const StatusReport& report, bool colour) {
  return table_of(rows_of(report), std::numeric_limits<std::size_t>::max(), colour);
}

std::string render_line(const ResourceStatus& resource) {
  const StatusVerdict& verdict = resource.verdict;
  std::string line = fmt::format("{} {}: {}", resource.kind.text(), resource.key.text(),
                                 to_string(verdict.status));
  if (!verdict.reason.empty()) line += fmt::format(" ({})", verdict.reason);
  if (!verdict.message.empty()) line += ": " + verdict.message;
  return printable(line);
}

std::string render_tally(const StatusReport& report, WaitGoal goal) {
  return fmt::format("{}/{} {}", count_at_goal(report, goal), report.resources.size(),
                     goal == WaitGoal::current ? "Current" : "deleted");
}

std::string render_frame(const StatusReport& report, WaitGoal goal, Duration elapsed,
                         Duration timeout, const Screen& screen) {
  constexpr std::size_t bar = 20;
  const std::size_t filled =
      bar * count_at_goal(report, goal) / std::max<std::size_t>(report.resources.size(), 1);
  std::string heading =
      fmt::format("[{:.<{}}] {}  {} of {}", std::string(filled, '#'), bar,
                  render_tally(report, goal), whole_seconds(elapsed), format_duration(timeout));
  if (report.problem) heading += "  retrying: " + printable(report.problem->text());

  // Besides the rows: the bar, the headings, the count of those left out, and the cursor's line.
  const std::size_t room = std::max<std::size_t>(screen.lines, 5) - 4;
  auto rows = rows_of(report);
  std::string footer;
  if (rows.size() > room) {
    std::ranges::sort(rows, {}, [&](const ResourceStatus* row) {
      return std::tuple{row->verdict.status == status_at(goal),
                        row->verdict.status != ObjectStatus::failed, row};
    });
    footer = fmt::format("and {} more\n", rows.size() - room);
    rows.resize(room);
  }
  return cut_to(heading, screen.columns) + '\n' + table_of(rows, screen.columns, screen.colour) +
         footer;
}

std::string ChangeLog::lines_for(const StatusReport& report, Duration elapsed) {
  std::string lines;
  const auto add = [&](std::string_view line) {
    lines += fmt::format("{:>6}  {}\n", whole_seconds(elapsed), line);
  };
  if (report.problem.has_value() != in_trouble_) {
    add(report.problem ? "Retrying: " + printable(report.problem->text())
                       : "The cluster answers again");
    in_trouble_ = !in_trouble_;
  }
  for (const ResourceStatus& row : report.resources) {
    StatusVerdict& told = told_[{row.kind, row.key}];
    if (told == row.verdict || row.verdict == not_read_yet()) continue;
    told = row.verdict;
    add(render_line(row));
  }
  return lines;
}

}  // namespace keelson::judging
