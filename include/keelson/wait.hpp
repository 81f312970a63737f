#pragma once
#include <keelson/client.hpp>
#include <keelson/manifest.hpp>
#include <keelson/status.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace keelson {

struct StatusOptions {
  StatusRules rules;
  /// For targets that name no namespace; it is an error if one names another. Empty: the client's
  /// default, and targets may name any.
  std::string ns;
};

/// Reads and judges each target once, with a row for each distinct object. One that cannot be read
/// is Unknown, and the report's `problem` says why. Nothing is written.
///
/// Errors: `bad_input`; `cancelled`; the client's, if the cluster cannot be asked what it serves.
[[nodiscard]] Task<Result<StatusReport>> fetch_status(Client client,
                                                      std::vector<StatusTarget> targets,
                                                      StatusOptions options = {});

struct WaitOptions {
  StatusRules rules;
  std::string ns;  ///< As in `StatusOptions`.
  WaitGoal goal = WaitGoal::current;
  /// For everything together. Zero: look once.
  Duration timeout = std::chrono::seconds{60};
  /// Between reads, where watching is forbidden.
  Duration interval = std::chrono::seconds{2};
  /// How long a crash loop or an unschedulable Pod must last before it ends the wait.
  Duration failure_grace = std::chrono::seconds{30};
  /// Wait for Failed objects to recover, until the deadline.
  bool keep_going = false;
  /// Called after changes and about once a second, never twice at once. It must not block.
  std::function<void(const StatusReport&)> on_progress;
  /// Replaces `failure_grace` for an unschedulable Pod, which then also fails a Deployment or a
  /// DaemonSet.
  std::optional<Duration> scheduling_grace;
  /// If there are any, they take the place of the rules: an object is Current once it has met all.
  std::vector<WaitCondition> conditions;
};

enum class WaitOutcome : std::uint8_t { reached, failed, timed_out };

struct WaitResult {
  WaitOutcome outcome = WaitOutcome::timed_out;
  StatusReport report;
};

/// Watches the targets until all have reached the goal, one has Failed, or time is up. It waits
/// through objects and kinds that do not exist yet, and through outages once it has connected.
/// Nothing is written.
///
///     auto waited = co_await wait_for_status(client, targets->items, {.timeout = 5min});
///     if (waited && waited->outcome == WaitOutcome::reached) ...
///
/// Errors: as for `fetch_status`; `forbidden` if a target may be neither watched nor read.
[[nodiscard]] Task<Result<WaitResult>> wait_for_status(Client client,
                                                       std::vector<StatusTarget> targets,
                                                       WaitOptions options = {});

}  // namespace keelson
