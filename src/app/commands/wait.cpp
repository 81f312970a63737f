#include <keelson/text.hpp>
#include <keelson/wait.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include "app/cli/command.hpp"
#include "app/cli/status_input.hpp"
#include "app/cli/with_client.hpp"
#include "app/view/terminal.hpp"
#include "model/status/render.hpp"
#include "model/status/rules.hpp"

namespace keelson::app {
namespace {

enum class WaitFormat : std::uint8_t { table, events, json, name };

/// Shows a wait as it goes: a table redrawn in place on a terminal, or else a line for each change.
class WaitDisplay {
 public:
  WaitDisplay(WaitFormat format, judging::Progress progress, WaitGoal goal, Duration timeout)
      : format_(format), goal_(goal), timeout_(timeout), changes_(progress, goal) {}

  [[nodiscard]] Duration elapsed() const { return std::chrono::steady_clock::now() - started_; }

  void show(const StatusReport& report) {
    const auto screen = format_ == WaitFormat::table ? output_screen() : std::nullopt;
    if (!screen) {
      std::ostream& out = format_ == WaitFormat::events ? std::cout : std::cerr;
      out << changes_.lines_for(report, elapsed()) << std::flush;
    } else if (elapsed() >= next_frame_) {
      next_frame_ = elapsed() + std::chrono::milliseconds{100};
      const std::string frame = judging::render_frame(report, goal_, elapsed(), timeout_, *screen);
      std::cout << take_back_frame() + frame << std::flush;
      frame_lines_ = std::ranges::count(frame, '\n');
    }
  }

  /// Replaces the live table with the result, whose messages are whole.
  [[nodiscard]] Result<void> finish(const StatusReport& report) {
    const auto screen = output_screen();
    std::string text = take_back_frame();
    if (format_ == WaitFormat::json) text += judging::render_json(report);
    if (format_ == WaitFormat::name) text += judging::render_names(report, goal_);
    if (format_ == WaitFormat::table) {
      text += judging::render_table(report, screen && screen->colour);
    }
    return print_result(text);
  }

  /// What moves the cursor back over the live table and erases it.
  [[nodiscard]] std::string take_back_frame() {
    const auto lines = std::exchange(frame_lines_, 0);
    return lines == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", lines);
  }

 private:
  WaitFormat format_;
  WaitGoal goal_;
  Duration timeout_;
  TimePoint started_ = std::chrono::steady_clock::now();
  judging::ChangeLog changes_;
  Duration next_frame_{};
  std::ptrdiff_t frame_lines_ = 0;
};

/// The last lines of a CI log: how it ended, and what was unfinished.
std::string closing_words(std::string_view ending, const StatusReport& report, WaitGoal goal,
                          Duration elapsed) {
  std::string words =
      fmt::format("{} after {:.1f}s: {}\n", ending, std::chrono::duration<double>{elapsed}.count(),
                  judging::render_tally(report, goal));
  for (const ResourceStatus& row : report.resources) {
    if (row.verdict.status != judging::status_at(goal)) {
      words += fmt::format("  {}\n", judging::render_line(row));
    }
  }
  if (const auto& problem = report.problem) {
    words += fmt::format("This may be out of date: {}\n", printable(problem->text()));
  }
  return words;
}

struct Ending {
  std::string_view word;
  int exit_code = 0;
};

Ending ending_of(WaitOutcome outcome, int signal) {
  if (signal != 0) return {"Interrupted", 128 + signal};
  if (outcome == WaitOutcome::reached) return {"Done", 0};
  return outcome == WaitOutcome::failed ? Ending{"Failed", 1} : Ending{"Timed out", 3};
}

/// Conditions add up, and any other goal replaces what came before.
Result<void> take_goal(const std::string& given, WaitOptions& options) {
  const std::string word = lower_case(given);
  const bool deletion = word == "delete" || word == "deleted";
  options.goal = deletion ? WaitGoal::deleted : WaitGoal::current;
  if (deletion || word == "current") {
    options.conditions.clear();
    return {};
  }
  if (word != "create" && !given.starts_with("condition=") && !given.starts_with("jsonpath=")) {
    return bad_input(fmt::format(
        "\"{}\" is none of current, deleted, create, condition=NAME and jsonpath={{PATH}}", given));
  }
  return store(options.conditions.emplace_back(), WaitCondition::parse(given));
}

/// To kubectl, a negative timeout is a week.
Result<Duration> parse_timeout(std::string_view text) {
  if (text.starts_with('-') && parse_duration(text.substr(1)))
    return Duration{std::chrono::weeks{1}};
  return parse_duration(text);
}

class WaitCommand final : public Command {
 public:
  static constexpr About about{
      .name = "wait",
      .summary = "Wait until some resources are current, meet a condition, or are deleted",
      .examples =
          "kubectl apply -f deploy/ && keelson wait -f deploy/ --timeout 5m\n"
          "kustomize build overlays/prod | keelson wait -f - --strict -o events\n"
          "keelson wait pods -l app=web --for=condition=Ready\n"
          "keelson wait -f old.yaml --for deleted",
      .reaches_cluster = true};

  void declare(Flags& flags) override {
    input_.declare(flags);
    flags.add(
        {.names = "--for",
         .value_name = "GOAL",
         .help = "current, deleted, create, condition=NAME[=VALUE] or jsonpath={PATH}[=VALUE]",
         .default_text = "current",
         .take = [this](const std::string& given) { return take_goal(given, options_); }});
    flags
        .parsed("--timeout", "DURATION", options_.timeout, parse_timeout,
                "For everything together; 0 looks once")
        .default_text = format_duration(options_.timeout);
    flags.duration("--failure-grace", options_.failure_grace,
                   "How long a crash loop or an unschedulable Pod must last to end the wait");
    flags.parsed("--scheduling-grace", "DURATION", options_.scheduling_grace, parse_duration,
                 "The same for an unschedulable Pod alone, of a Deployment or a DaemonSet too");
    flags.choice("--progress", progress_,
                 {{"changes", judging::Progress::changes}, {"summary", judging::Progress::summary}},
                 "How much a log is told along the way");
    flags.boolean("--keep-going", options_.keep_going, "Wait for Failed resources to recover");
    flags.duration("--interval", options_.interval, "Between reads, where watching is forbidden");
    flags.choice("-o,--output", format_,
                 {{"table", WaitFormat::table},
                  {"events", WaitFormat::events},
                  {"json", WaitFormat::json},
                  {"name", WaitFormat::name}},
                 "How to print the result");
  }

  Result<int> run(const Invocation& call) override {
    if (auto read = store(options_.rules, input_.rules()); !read) return read.error();
    auto wanted = input_.wanted(options_.rules);
    if (!wanted) return wanted.error();
    // Most likely the command that fed the pipe has failed, and the gate must not open.
    if (wanted->from_manifests.empty() && wanted->named.empty()) {
      return bad_input("the input holds no resources to wait for");
    }

    WaitDisplay display{format_, progress_, options_.goal, options_.timeout};
    WaitResult result;
    options_.ns = input_.ns();
    options_.on_progress = [&](const StatusReport& report) {
      display.show(report);
      result.report = report;  // It stands if a signal comes.
    };
    int signal = 0;
    const auto waited = with_client(
        call.cluster, {.log = quiet_unless_asked(call)},
        [&](Client client) -> Task<Result<void>> {
          auto targets = co_await resolve_targets(client, std::move(*wanted));
          if (!targets) co_return targets.error();
          co_return store(
              result, co_await wait_for_status(std::move(client), std::move(*targets), options_));
        },
        [&](int number) { signal = number; });
    if (!waited && signal == 0) {
      std::cout << display.take_back_frame() << std::flush;
      return as_cluster_error(waited.error());
    }
    if (auto printed = display.finish(result.report); !printed) return printed.error();
    const Ending ending = ending_of(result.outcome, signal);
    std::cerr << closing_words(ending.word, result.report, options_.goal, display.elapsed());
    return ending.exit_code;
  }

 private:
  StatusInput input_;
  WaitOptions options_;
  WaitFormat format_ = WaitFormat::table;
  judging::Progress progress_ = judging::Progress::changes;
};

const RegisterCommand<WaitCommand> wait_command;

}  // namespace
}  // namespace keelson::app
