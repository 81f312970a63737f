#include <keelson/wait.hpp>

#include <iostream>
#include "app/cli/command.hpp"
#include "app/cli/status_input.hpp"
#include "app/cli/with_client.hpp"
#include "app/view/terminal.hpp"
#include "model/status/render.hpp"
#include "model/status/rules.hpp"

namespace keelson::app {
namespace {

class StatusCommand final : public Command {
 public:
  static constexpr About about{
      .name = "status",
      .summary = "Show whether the cluster has caught up with some resources",
      .examples =
          "keelson status -f deploy/\n"
          "helm template shop ./chart | keelson status -f - -n shop -o json\n"
          "kubectl get all -A -o yaml | keelson status --local -f -",
      .reaches_cluster = true};

  void declare(Flags& flags) override {
    input_.declare(flags);
    flags.boolean("--local", local_, "Judge the given objects themselves, with no cluster");
    flags.choice("-o,--output", as_json_, {{"table", false}, {"json", true}},
                 "How to print the result");
  }

  Result<int> run(const Invocation& call) override {
    const auto rules = input_.rules();
    if (!rules) return rules.error();
    const auto report = local_ ? judge_locally(*rules) : ask_cluster(call, *rules);
    if (!report) return report.error();
    if (report->resources.empty()) std::cerr << "note: the input holds no resources\n";

    const auto screen = output_screen();
    const auto printed =
        print_result(as_json_ ? judging::render_json(*report)
                              : judging::render_table(*report, screen && screen->colour));
    if (!printed) return printed.error();
    if (report->problem) return as_cluster_error(*report->problem);
    return 0;
  }

 private:
  [[nodiscard]] Result<StatusReport> judge_locally(const StatusRules& rules) const {
    const auto manifests = input_.manifests(rules);
    if (!manifests) return manifests.error();
    const WallTime now = real_clock()->wall_time();
    StatusReport report;
    for (const auto& [object, origin] : *manifests) {
      report.resources.push_back({.kind = object.kind(),
                                  .key = object.key(),
                                  .verdict = judge_status(object, rules, now)});
    }
    report.status = judging::aggregate(report.resources, WaitGoal::current);
    return report;
  }

  [[nodiscard]] Result<StatusReport> ask_cluster(const Invocation& call,
                                                 const StatusRules& rules) const {
    auto wanted = input_.wanted(rules);
    if (!wanted) return wanted.error();
    StatusReport report;
    const auto asked = with_client(
        call.cluster, {.log = quiet_unless_asked(call)}, [&](Client client) -> Task<Result<void>> {
          auto targets = co_await resolve_targets(client, std::move(*wanted));
          if (!targets) co_return targets.error();
          co_return store(report, co_await fetch_status(std::move(client), std::move(*targets),
                                                        {.rules = rules, .ns = input_.ns()}));
        });
    if (!asked) return as_cluster_error(asked.error());
    return report;
  }

  StatusInput input_;
  bool local_ = false;
  bool as_json_ = false;
};

const RegisterCommand<StatusCommand> status_command;

}  // namespace
}  // namespace keelson::app
