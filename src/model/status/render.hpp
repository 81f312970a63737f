#pragma once
#include <keelson/status.hpp>

#include <cstddef>
#include <map>
#include <string>
#include "model/base/columns.hpp"

/// Reports as text. Whatever came from a cluster or a manifest passes through `printable`.
namespace keelson::judging {

[[nodiscard]] std::string render_json(const StatusReport& report);
[[nodiscard]] std::string render_table(const StatusReport& report, bool colour);
/// "deployment.apps/web" for each that has reached the goal, as `kubectl -o name` prints.
[[nodiscard]] std::string render_names(const StatusReport& report, WaitGoal goal);
/// "Deployment.apps shop/web: InProgress (LessReady): Ready: 1/3", with no newline.
[[nodiscard]] std::string render_line(const ResourceStatus& resource);
/// "2/5 Current".
[[nodiscard]] std::string render_tally(const StatusReport& report, WaitGoal goal);

/// A progress bar over as much of the table as fits the screen, unfinished rows first if not all.
[[nodiscard]] std::string render_frame(const StatusReport& report, WaitGoal goal, Duration elapsed,
                                       Duration timeout, const detail::Screen& screen);

enum class Progress : std::uint8_t {
  changes,  ///< A line for each change.
  summary,  ///< One for each new status or reason of what was unfinished, and now and then a tally.
};

/// Turns a series of reports into lines for a log.
class ChangeLog {
 public:
  explicit ChangeLog(Progress progress = Progress::changes, WaitGoal goal = WaitGoal::current)
      : progress_(progress), goal_(goal) {}

  [[nodiscard]] std::string lines_for(const StatusReport& report, Duration elapsed);

 private:
  Progress progress_;
  WaitGoal goal_;
  Duration tallied_{};
  std::map<std::pair<Kind, Key>, StatusVerdict> told_;
  bool in_trouble_ = false;
};

}  // namespace keelson::judging
