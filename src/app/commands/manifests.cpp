#include <keelson/yaml.hpp>
#include "app/command.hpp"
#include "app/loop.hpp"
#include "loops/common/definitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace keelson::app {
namespace {

class ManifestsCommand final : public Command {
 public:
  static constexpr About about{
      .name = "manifests",
      .summary = "Print the CustomResourceDefinitions that loops need",
      .examples =
          "keelson manifests --crds | kubectl create -f -\n"
          "keelson manifests --crds --controllers authenticator,kubedns-defaults"};

  void declare(Flags& flags) override {
    flags.boolean("--crds", crds_,
                  "Print small definitions, for clusters without Fleet, KIT or kOps");
    flags.list("--controllers", "LOOPS", chosen_, "Only for these loops, not all");
  }

  Result<int> run(const Invocation& call) override {
    if (!crds_) return bad_input("give --crds: definitions are all that this command prints");
    std::vector<std::string> known;
    for (const auto& loop : Registry<Loop>::all()) known.emplace_back(loop.first);
    for (const std::string& name : chosen_) {
      if (Registry<Loop>::all().contains(name)) continue;
      return bad_input(
                 fmt::format(R"(unknown loop "{}"; the nearest is {})", name, nearest(name, known)))
          .during("--controllers");
    }

    std::vector<std::string> documents;
    for (const std::string& name : known) {
      if (!chosen_.empty() && std::ranges::find(chosen_, name) == chosen_.end()) continue;
      for (const Json& definition : loops::definitions_for(name)) {
        documents.push_back(to_yaml(definition));
      }
    }
    if (documents.empty()) call.log.info("these loops use only built-in kinds");
    std::cout << join(documents, "---\n");
    return 0;
  }

 private:
  bool crds_ = false;
  std::vector<std::string> chosen_;
};
const RegisterCommand<ManifestsCommand> manifests_command;

}  // namespace
}  // namespace keelson::app
