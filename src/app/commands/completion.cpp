#include "app/cli/completion.hpp"
#include "app/cli/command.hpp"

#include <iostream>

namespace keelson::app {
namespace {

// Each script only asks `keelson __complete`, so an installed one never goes out of date.

constexpr std::string_view bash_script = R"sh(_keelson() {
  local word
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    if [[ $word == :files ]]; then compopt -o default 2>/dev/null; else COMPREPLY+=("$word"); fi
  done < <("${COMP_WORDS[0]/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _keelson keelson
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef keelson
_keelson() {
  local line
  local -a found
  for line in ${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"}; do
    if [[ $line == :files ]]; then
      compset -P '--*='
      _files
      return
    fi
    found+=("${${line%$'\t'}/$'\t'/:}")
  done
  _describe keelson found
}
if [[ $funcstack[1] == _keelson ]]; then _keelson "$@"; else compdef _keelson keelson; fi
)sh";

constexpr std::string_view fish_script = R"sh(function __keelson_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    for line in ($words[1] __complete $words[2..-1] "$current" 2>/dev/null)
        if test "$line" = :files
            set -l flag (string match -r -- '^--[^=]*=' "$current")
            for path in (__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$current"))
                printf '%s%s\n' "$flag" $path
            end
        else
            printf '%s\n' $line
        end
    end
end
complete -c keelson -f -a '(__keelson_complete)'
)sh";

class CompletionCommand final : public Command {
 public:
  static constexpr About about{
      .name = "completion",
      .summary = "Print a script that completes keelson's commands, flags and values",
      .examples =
          "source <(keelson completion bash)\n"
          "keelson completion zsh > \"${fpath[1]}/_keelson\"\n"
          "keelson completion fish > ~/.config/fish/completions/keelson.fish"};

  void declare(Flags& flags) override {
    flags
        .choice("shell", script_,
                {{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}}, "The shell")
        .required();
  }

  Result<int> run(const Invocation& /*call*/) override {
    std::cout << script_;
    return 0;
  }

 private:
  std::string_view script_;
};
const RegisterCommand<CompletionCommand> completion_command;

/// Prints a line for each candidate, with a tab before its description, or the line ":files".
class CompleteCommand final : public Command {
 public:
  static constexpr About about{.name = "__complete", .raw_arguments = true, .hidden = true};

  Result<int> run(const Invocation& call) override {
    const Completion completion = complete(call.arguments);
    for (const auto& [word, description] : completion.candidates)
      std::cout << word << '\t' << description << '\n';
    if (completion.files) std::cout << ":files\n";
    return 0;
  }
};
const RegisterCommand<CompleteCommand> complete_command;

}  // namespace
}  // namespace keelson::app
