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
/// "Deployment.apps shop/web: InProgress (LessReady): Ready: 1/3", with no newline.
[[nodiscard]] std::string render_line(const ResourceStatus& resource);
/// "2/5 Current".
[[nodiscard]] std::string render_tally(const StatusReport& report, WaitGoal goal);

/// A progress bar over as much of the table as fits the screen, unfinished rows first if not all.
[[nodiscard]] std::string render_frame(const StatusReport& report, WaitGoal goal, Duration elapsed,
                                       Duration timeout, const detail::Screen& screen);

/// Turns a series of reports into a line for each change.
class ChangeLog {
 public:
  [[nodiscard]] std::string lines_for(const StatusReport& report, Duration elapsed);

 private:
  std::map<std::pair<Kind, Key>, StatusVerdict> told_;
  bool in_trouble_ = false;
};

}  // namespace keelson::judging
