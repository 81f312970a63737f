#include "app/cli/command.hpp"
#include "app/cli/config_flags.hpp"
#include "app/run/run_loops.hpp"

namespace keelson::app {
namespace {

class RunCommand final : public Command {
 public:
  static constexpr About about{
      .name = "run",
      .summary = "Run control loops until SIGTERM or SIGINT",
      .examples =
          "keelson run --config config.toml\n"
          "keelson run --controllers node-certificate-approver --dry-run\n"
          "keelson run --config config.toml --set loops.certificate-signer.concurrency=50\n"
          "keelson run --config config.toml --set runtime.namespaces=team-a,team-b",
      .reaches_cluster = true};

  void declare(Flags& flags) override {
    declare_config_flags(flags, request_.config);
    flags.boolean("--dry-run", request_.dry_run,
                  "Change nothing and take no Lease; log each write as a diff");
  }

  Result<int> run(const Invocation& call) override {
    auto& overrides = request_.config.overrides;
    if (call.log_level) {
      overrides.push_back(Setting::from_text(
          "log.level", spelling_of(*call.log_level, log_levels()), "--log-level"));
    }
    if (call.log_format) {
      overrides.push_back(Setting::from_text(
          "log.format", spelling_of(*call.log_format, log_formats()), "--log-format"));
    }
    request_.cluster = call.cluster;
    return run_loops(request_);
  }

 private:
  RunRequest request_;
};

const RegisterCommand<RunCommand> run_command;

}  // namespace
}  // namespace keelson::app
