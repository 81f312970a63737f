#include <keelson/version.hpp>

#include <fmt/format.h>

#include "app/cli/command.hpp"
#include "app/gcp/endpoints.hpp"
#include "app/gcp/translation.hpp"

namespace keelson::app {
namespace {

class GcpCommand final : public Command {
 public:
  static constexpr About about{
      .name = "gcp-controller-manager",
      .summary = "Run GKE's node identity loops, with the flags of the program of that name",
      .examples =
          "keelson gcp-controller-manager --cluster-signing-gke-kubeconfig=/etc/signer.config\n"
          "keelson gcp-controller-manager --controllers=node-annotator --leader-elect=false -v=2",
      .raw_arguments = true};

  [[nodiscard]] Result<int> run(const Invocation& call) override {
    const auto flags = gcp::CommandLine::parse(call.arguments);
    if (!flags) return flags.error();
    if (flags->on("help") || flags->on("h")) {
      fmt::print(
          "{}\n\nUsage: keelson {} [FLAGS]\n\n{}\n"
          "The original's other flags, and klog's, are accepted and have no effect.\n\n"
          "Examples:\n{}\n",
          about.summary, about.name, gcp::CommandLine::describe(), about.examples);
      return 0;
    }
    if (flags->on("version")) {
      fmt::print("keelson {}\n", version());
      return 0;
    }
    auto plan = gcp::translate(*flags);
    if (!plan) return plan.error();
    plan->run.extend = [&plan](Manager& manager) { gcp::add_endpoints(manager, plan->listen); };
    return run_loops(plan->run);
  }
};

const RegisterCommand<GcpCommand> gcp_command;

}  // namespace
}  // namespace keelson::app
