#include <keelson/version.hpp>
#include <keelson/yaml.hpp>

#include <fmt/format.h>

#include <iostream>
#include "app/cli/command.hpp"
#include "app/cli/config_flags.hpp"
#include "app/deploy/monitoring.hpp"
#include "app/deploy/workload.hpp"
#include "loops/common/definitions.hpp"

namespace keelson::app {
namespace {

void print_objects(const std::vector<Json>& objects) {
  for (const Json& object : objects) std::cout << "---\n" << to_yaml(object);
}

void print_definitions(const Configuration& configuration, const Logger& log) {
  bool any = false;
  for (const ConfiguredLoop* loop : configuration.loops()) {
    const std::vector<Json> definitions = loops::definitions_for(loop->name());
    print_objects(definitions);
    any = any || !definitions.empty();
  }
  if (!any) log.info("these loops use only built-in kinds");
}

std::string secret_command(const deploy::Installation& installation) {
  std::string command = fmt::format("kubectl create secret generic {} -n {}",
                                    installation.secret_name(), installation.ns);
  for (const auto& [entry, file] : installation.files) {
    command += ' ' + shell_word(fmt::format("--from-file={}={}", entry, file.string()));
  }
  return command;
}

class ManifestsCommand final : public Command {
 public:
  static constexpr About about{
      .name = "manifests",
      .summary = "Print what deploys some loops, with least-privilege RBAC",
      .examples =
          "keelson manifests --controllers node-certificate-approver --image IMAGE |"
          " kubectl apply -f -\n"
          "keelson manifests --config config.toml --name certificates -n keelson --image IMAGE\n"
          "keelson manifests --controllers authenticator --only crds | kubectl create -f -"};

  void declare(Flags& flags) override {
    declare_config_flags(flags, request_);
    flags.parsed("-n,--namespace", "NS", wishes_.ns, parse_namespace,
                 "Where it runs, which must exist; otherwise election.namespace (kube-system)");
    flags.parsed("--name", "NAME", wishes_.name, parse_name,
                 "The installation's name; otherwise one made from its loops");
    flags.parsed("--image", "REF", wishes_.image, parse_image,
                 "Where you have pushed keelson's image");
    flags.parsed("--replicas", "N", wishes_.replicas, parse_replicas,
                 "How many Pods; otherwise 2, or 1 without an election");
    using Scheduling = program::SchedulingFlags;
    flags.list("--toleration", "TAINT", scheduling_.tolerations, Scheduling::tolerations_help);
    flags.list("--node-selector", "LABEL", scheduling_.node_selector,
               Scheduling::node_selector_help);
    flags.text("--priority-class", "NAME", scheduling_.priority_class,
               Scheduling::priority_class_help);
    flags.boolean("--pod-monitor", pod_monitor_, "Add a PodMonitor, for the Prometheus Operator");
    flags.boolean("--crds", crds_,
                  "Add small definitions, for clusters without Fleet, KIT or kOps");
    flags.choice("--only", part_, {{"rbac", Part::rbac}, {"crds", Part::crds}},
                 "Print just the ServiceAccount and its rights, or just those definitions");
  }

  Result<int> run(const Invocation& call) override {
    if (auto read = store(wishes_.scheduling, program::parse_scheduling(scheduling_)); !read)
      return read.error();
    if (request_.file.empty() && request_.controllers.empty() && request_.overrides.empty() &&
        (part_ == Part::crds || (part_ == Part::all && crds_))) {
      call.log.info("no loop was named, so these are only the definitions that any might need");
      part_ = Part::crds;
      for (const auto& loop : Registry<Loop>::all()) request_.controllers.emplace_back(loop.first);
    }
    request_.purpose = part_ == Part::all ? Purpose::deploy : Purpose::describe;
    const auto configuration = Configuration::load(request_);
    if (!configuration) return configuration.error();
    if (part_ == Part::crds) {
      print_definitions(**configuration, call.log);
      return 0;
    }

    const bool has_image = !wishes_.image.empty();
    if (!has_image) wishes_.image = fmt::format("keelson:{}", version());
    const auto installation = deploy::plan_installation(**configuration, wishes_);
    if (!installation) return installation.error();
    if (crds_) print_definitions(**configuration, call.log);
    print_objects(
        rbac::objects_for(installation->rights, {installation->ns, deploy::account_name},
                          {.name = installation->full_name(), .labels = installation->labels()}));
    if (part_ == Part::rbac) return 0;
    print_objects(deploy::workload_objects(*installation));
    print_objects(deploy::metrics_objects(*installation));
    if (pod_monitor_) print_objects(deploy::pod_monitor_objects(*installation));
    advise(*installation, has_image, call.log);
    return 0;
  }

 private:
  enum class Part : std::uint8_t { all, rbac, crds };

  static Result<std::string> parse_name(const std::string& given) {
    return parse_dns_label(given, "an installation");
  }

  static Result<std::int32_t> parse_replicas(const std::string& given) {
    constexpr std::int64_t most = 1000;
    const auto count = Setting::from_text("", given, "").integer(1, most);
    if (!count) return count.error();
    return static_cast<std::int32_t>(*count);
  }

  /// What is left for the user to do.
  void advise(const deploy::Installation& installation, bool has_image, const Logger& log) const {
    if (wishes_.name.empty()) {
      log.info(
          fmt::format("other loops make another installation; to change this one's, add "
                      "--name {}",
                      installation.name));
    }
    if (!has_image) {
      log.warning(fmt::format("no registry has {}: push keelson's image to one, and give --image",
                              installation.image));
    }
    if (!installation.files.empty()) {
      log.info("the Pods wait for their files: " + secret_command(installation));
    }
  }

  ConfigRequest request_;
  deploy::Wishes wishes_;
  program::SchedulingFlags scheduling_;
  bool pod_monitor_ = false;
  bool crds_ = false;
  Part part_ = Part::all;
};
const RegisterCommand<ManifestsCommand> manifests_command;

}  // namespace
}  // namespace keelson::app
