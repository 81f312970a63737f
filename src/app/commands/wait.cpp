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

enum class WaitFormat : std::uint8_t { table, events, json };

/// Shows a wait as it goes: a table redrawn in place on a terminal, or else a line for each change.
class WaitDisplay {
 public:
  WaitDisplay(WaitFormat format, WaitGoal goal, Duration timeout)
      : format_(format), goal_(goal), timeout_(timeout) {}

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
std::string closing_words(const WaitResult& result, WaitGoal goal, Duration elapsed) {
  std::string_view ending = "Timed out";
  if (result.outcome == WaitOutcome::reached) ending = "Done";
  if (result.outcome == WaitOutcome::failed) ending = "Failed";
  std::string words =
      fmt::format("{} after {:.1f}s: {}\n", ending, std::chrono::duration<double>{elapsed}.count(),
                  judging::render_tally(result.report, goal));
  for (const ResourceStatus& row : result.report.resources) {
    if (row.verdict.status != judging::status_at(goal)) {
      words += fmt::format("  {}\n", judging::render_line(row));
    }
  }
  if (const auto& problem = result.report.problem) {
    words += fmt::format("This may be out of date: {}\n", printable(problem->text()));
  }
  return words;
}

class WaitCommand final : public Command {
 public:
  static constexpr About about{
      .name = "wait",
      .summary = "Wait until every resource in some manifests is current, or deleted",
      .examples =
          "kubectl apply -f deploy/ && keelson wait -f deploy/ --timeout 5m\n"
          "kustomize build overlays/prod | keelson wait -f - --strict -o events\n"
          "keelson wait -f old.yaml --for deleted",
      .reaches_cluster = true};

  void declare(Flags& flags) override {
    input_.declare(flags);
    flags.choice("--for", options_.goal,
                 {{"current", WaitGoal::current}, {"deleted", WaitGoal::deleted}},
                 "What to wait for");
    flags.duration("--timeout", options_.timeout, "For everything together; 0 looks once");
    flags.duration("--failure-grace", options_.failure_grace,
                   "How long a crash loop or an unschedulable Pod must last to end the wait");
    flags.boolean("--keep-going", options_.keep_going, "Wait for Failed resources to recover");
    flags.duration("--interval", options_.interval, "Between reads, where watching is forbidden");
    flags.choice(
        "-o,--output", format_,
        {{"table", WaitFormat::table}, {"events", WaitFormat::events}, {"json", WaitFormat::json}},
        "How to print the result");
  }

  Result<int> run(const Invocation& call) override {
    if (auto read = store(options_.rules, input_.rules()); !read) return read.error();
    const auto targets = input_.targets(options_.rules);
    if (!targets) return targets.error();
    // Most likely the command that fed the pipe has failed, and the gate must not open.
    if (targets->empty()) return bad_input("the input holds no resources to wait for");

    WaitDisplay display{format_, options_.goal, options_.timeout};
    options_.ns = input_.ns();
    options_.on_progress = [&](const StatusReport& report) { display.show(report); };
    WaitResult result;
    const auto waited = with_client(
        call.cluster, {.log = quiet_unless_asked(call)}, [&](Client client) -> Task<Result<void>> {
          co_return store(result, co_await wait_for_status(std::move(client), *targets, options_));
        });
    if (!waited) {
      std::cout << display.take_back_frame() << std::flush;
      return as_cluster_error(waited.error());
    }
    if (auto printed = display.finish(result.report); !printed) return printed.error();
    std::cerr << closing_words(result, options_.goal, display.elapsed());
    if (result.outcome == WaitOutcome::reached) return 0;
    return result.outcome == WaitOutcome::failed ? 1 : 3;
  }

 private:
  StatusInput input_;
  WaitOptions options_;
  WaitFormat format_ = WaitFormat::table;
};

const RegisterCommand<WaitCommand> wait_command;

}  // namespace
}  // namespace keelson::app
