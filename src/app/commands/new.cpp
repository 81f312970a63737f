#include <fmt/format.h>

#include "app/cli/command.hpp"
#include "app/scaffold/project.hpp"

namespace keelson::app {
namespace {

class NewCommand final : public Command {
 public:
  static constexpr About about{
      .name = "new",
      .summary = "Start an operator's project in a folder",
      .examples = "keelson new cache-operator --group example.com --kind Cache"};

  void declare(Flags& flags) override {
    flags.text("DIR", "", folder_, "The project's folder, whose name the program gets").required();
    flags.text("--group", "DOMAIN", project_.group, "The API group, such as example.com")
        .required();
    flags.text("--kind", "KIND", project_.kind, "The kind that it defines, such as CronTab")
        .required();
    flags.text("--plural", "WORD", project_.plural,
               "The kind's plural, if it is not the regular one");
  }

  Result<int> run(const Invocation& call) override {
    if (folder_.empty()) return bad_input("DIR is empty");
    std::filesystem::path folder = std::filesystem::absolute(folder_).lexically_normal();
    if (!folder.has_filename()) folder = folder.parent_path();
    project_.program = folder.filename();
    const auto files = scaffold::files_of(project_);
    if (!files) return files.error();
    if (auto written = scaffold::write_new_files(folder_, *files); !written) return written.error();
    call.log.info(fmt::format("wrote {} files; {} says how to build and run it", files->size(),
                              (std::filesystem::path{folder_} / "README.md").string()));
    return 0;
  }

 private:
  std::string folder_;
  scaffold::Project project_;
};
const RegisterCommand<NewCommand> new_command;

}  // namespace
}  // namespace keelson::app
