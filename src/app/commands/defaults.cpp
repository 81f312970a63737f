#include <keelson/kubedns.hpp>
#include <keelson/manifest.hpp>
#include <keelson/yaml.hpp>
#include "app/cli/command.hpp"

#include <iostream>

namespace keelson::app {
namespace {

class DefaultsCommand final : public Command {
 public:
  static constexpr About about{.name = "defaults",
                               .summary = "Print a kOps Cluster's completed kubeDNS settings",
                               .examples =
                                   "keelson defaults -f cluster.yaml\n"
                                   "kops get -o yaml | keelson defaults -f - -o json"};

  void declare(Flags& flags) override {
    flags.several("-f,--filename", "PATH", paths_, "A file, a folder or -").required();
    flags.choice("-o,--output", output_, {{"yaml", Output::yaml}, {"json", Output::json}},
                 "A YAML document, or a line of JSON, for each Cluster");
  }

  Result<int> run(const Invocation& /*call*/) override {
    const auto manifests = read_manifests({paths_.begin(), paths_.end()});
    if (!manifests) return manifests.error();
    std::vector<std::string> results;
    for (const auto& [object, origin] : manifests->items) {
      if (!is_kops_cluster(object.kind())) continue;
      const auto completed = complete_kube_dns(object);
      if (!completed) return completed.error().during(origin);
      results.push_back(output_ == Output::yaml ? to_yaml(*completed) : to_text(*completed) + '\n');
    }
    if (results.empty()) {
      return bad_input("found no Cluster of the group kops.k8s.io").during(join(paths_, ", "));
    }
    std::cout << join(results, output_ == Output::yaml ? "---\n" : "");
    return 0;
  }

 private:
  enum class Output : std::uint8_t { yaml, json };

  /// One with no group, or kOps's old one, is meant too: it gets an error rather than silence.
  static bool is_kops_cluster(const Kind& kind) {
    return kind.name == "Cluster" &&
           (kind.group == "kops.k8s.io" || kind.group == "kops" || kind.group.empty());
  }

  std::vector<std::string> paths_;
  Output output_ = Output::yaml;
};
const RegisterCommand<DefaultsCommand> defaults_command;

}  // namespace
}  // namespace keelson::app
