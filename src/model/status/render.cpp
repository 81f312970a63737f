#include "model/status/render.hpp"
#include <keelson/text.hpp>
#include "model/status/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>

namespace keelson::judging {
namespace {

constexpr std::chrono::seconds tally_interval{30};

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

/// Where a message would be cut, shows its cause instead, with room for that cause's first word.
void put_causes_first(const std::vector<const ResourceStatus*>& rows,
                      std::vector<detail::Row>& lines, detail::TableStyle& style) {
  std::size_t lead = 0;
  for (std::size_t column = 0; column <= style.key_column; ++column) {
    const auto width = [&](const detail::Row& line) { return line[column].size(); };
    lead += width(*std::ranges::max_element(lines, {}, width)) + 2;
  }
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::string& cause = rows[at]->verdict.cause;
    std::string& message = lines[at + 1].back();
    if (cause.empty() || lead + message.size() <= style.width) continue;
    message = cause;
    const std::size_t word = std::min(cause.find_first_of(": "), cause.size());
    style.reserved = std::max(style.reserved, std::min(word + 3, style.width / 2));
  }
}

std::string table_of(const std::vector<const ResourceStatus*>& rows, std::size_t columns,
                     bool colour) {
  std::vector<detail::Row> lines{{"KIND", "NAMESPACE", "NAME", "STATUS", "MESSAGE"}};
  detail::TableStyle style{.width = columns, .key_column = 3, .colours = {""}};
  for (const ResourceStatus* row : rows) {
    const StatusVerdict& verdict = row->verdict;
    lines.push_back({row->kind.text(), row->key.ns.empty() ? "-" : row->key.ns,
                     row->key.name.empty() ? "-" : row->key.name,
                     std::string{to_string(verdict.status)},
                     verdict.message.empty() ? verdict.reason : verdict.message});
    if (colour) style.colours.push_back(colour_of(verdict.status));
  }
  put_causes_first(rows, lines, style);
  return detail::align_columns(std::move(lines), style);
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

std::string render_names(const StatusReport& report, WaitGoal goal) {
  std::string lines;
  for (const auto& [kind, key, verdict] : report.resources) {
    if (verdict.status != status_at(goal) || key.name.empty()) continue;
    lines += printable(lower_case(kind.text()) + '/' + key.name) + '\n';
  }
  return lines;
}

std::string render_line(const ResourceStatus& resource) {
  const StatusVerdict& verdict = resource.verdict;
  std::string line = fmt::format(
      "{} {}: {}", resource.kind.text(),
      resource.key.name.empty() ? Key{resource.key.ns, "*"}.text() : resource.key.text(),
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
                         Duration timeout, const detail::Screen& screen) {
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
  return detail::cut_to(heading, screen.columns) + '\n' +
         table_of(rows, screen.columns, screen.colour) + footer;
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
    const StatusVerdict before = std::exchange(told, row.verdict);
    const bool is_news = before == StatusVerdict{}
                             ? row.verdict.status != status_at(goal_)
                             : before.status != told.status || before.reason != told.reason;
    if (progress_ == Progress::changes || is_news) add(render_line(row));
  }
  if (progress_ == Progress::summary && elapsed >= tallied_ + tally_interval) {
    tallied_ = elapsed;
    add(render_tally(report, goal_));
  }
  return lines;
}

}  // namespace keelson::judging
