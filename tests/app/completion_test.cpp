#include <keelson/testkit/temp_dir.hpp>

#include "app/cli/completion.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace keelson::test::completion {
namespace {

using Words = std::vector<std::string>;

Words offered(const Words& typed) {
  Words words;
  for (const auto& candidate : app::complete(typed).candidates) words.push_back(candidate.word);
  return words;
}

/// Runs a shell in a folder that holds only "app.yaml", with keelson on its PATH.
std::string printed_by(Words shell) {
  const testkit::TempDir home;
  home.write("work/app.yaml", "");
  const std::string path = std::filesystem::path{keelson_program()}.parent_path().string();
  const auto exit = testkit::run_command(
      {.args = std::move(shell),
       .env = {{"PATH", path + ":/usr/bin:/bin"}, {"HOME", home.path().string()}},
       .directory = home / "work"});
  CAPTURE(exit);
  CHECK(exit.code == 0);
  return exit.out;
}

}  // namespace

TEST_CASE("commands, flags and values are completed", "[completion]") {
  CHECK(offered({"wa"}) == Words{"wait", "watch"});
  CHECK(offered({"_"}).empty());
  CHECK(offered({"--context", "run", "wa"}) == Words{"wait", "watch"});
  CHECK(offered({"manifests", "--tol"}) == Words{"--toleration"});
  CHECK(offered({"manifests", "--kube"}).empty());
  CHECK(offered({"run", "--kube"}) == Words{"--kubeconfig"});
  CHECK(offered({"run", "--dry-run", "--log-format", ""}) == Words{"text", "json"});
  CHECK(offered({"run", "--log-format", "="}) == Words{"text", "json"});
  CHECK(offered({"run", "--log-format", "=", "j"}) == Words{"json"});
  CHECK(offered({"run", "--log-format=j"}) == Words{"--log-format=json"});
  CHECK(offered({"run", "--controllers", "authenticator,kube"}) ==
        Words{"authenticator,kubedns-defaults"});
  CHECK(offered({"completion", ""}) == Words{"bash", "zsh", "fish"});
  CHECK(offered({"no-such", "--no-such=", "", "x"}).empty());

  CHECK(app::complete({"wait", "-f", "a.yaml", ""}).files);
  CHECK(app::complete({"run", "--config=c"}).files);
  CHECK(app::complete({"new", ""}).files);
  CHECK_FALSE(app::complete({"wait", "-n", ""}).files);
}

TEST_CASE("bash takes the completion script", "[completion]") {
  CHECK(printed_by({"bash", "-c", R"(source <(keelson completion bash)
      COMP_WORDS=(keelson manifests --only '' --crds) COMP_CWORD=3
      read -r _ _ function _ < <(complete -p keelson) && $function && echo "${COMPREPLY[*]}")"}) ==
        "rbac crds\n");
}

TEST_CASE("fish takes the completion script", "[completion]") {
  const auto fish = optional_program("fish", "tools/bin");
  if (!fish) return;
  const auto after = [&](const std::string& line) {
    return printed_by(
        {*fish, "-c", "keelson completion fish | source; complete -C '" + line + "'"});
  };
  CHECK(after("keelson mani").starts_with("manifests\tPrint what deploys"));
  CHECK(after("keelson wait -f ").starts_with("app.yaml"));
  CHECK(after("keelson run --config=a").starts_with("--config=app.yaml"));
}

TEST_CASE("zsh takes the completion script", "[completion]") {
  const auto zsh = optional_program("zsh", "tools/bin");
  if (!zsh) return;
  // Completion needs a terminal. Ctrl-A and "echo" then turn the completed line into its own
  // output.
  const std::string out = printed_by({*zsh, "-fc", R"sh(zmodload zsh/zpty
      zpty shell 'TERM=vt100 zsh -fi'
      zpty -w shell 'bindkey -e; autoload compinit; compinit -uD; source <(keelson completion zsh)'
      zpty -w shell $'keelson mani\t--only r\t--config=a\t\C-aecho ${:-got}: '
      zpty -r shell seen $'*got: *\n' && print -r -- $seen)sh"});
  CHECK(contains(out, "got: keelson manifests --only rbac --config=app.yaml"));
}

}  // namespace keelson::test::completion
