#include "app/cli/completion.hpp"

#include <algorithm>
#include "app/cli/command.hpp"

namespace keelson::app {
namespace {

using CommandEntry = Registry<Command>::Entry;

/// What the words before the cursor came to.
struct Position {
  const CommandEntry* command = nullptr;
  std::vector<Flag> flags;       ///< Only to be read: what they were bound to is gone.
  std::optional<Flag> awaiting;  ///< The flag whose value comes next.
};

std::vector<Flag> flags_of(const CommandEntry* command) {
  if (command != nullptr && command->about.raw_arguments) return {};
  Invocation unused;
  Flags flags = shared_flags(unused, command == nullptr || command->about.reaches_cluster);
  if (command != nullptr) {
    command->make()->declare(flags);
  } else {
    flags.add({.names = "--version", .help = "Print the version", .takes = Flag::Takes::nothing});
  }
  flags.add({.names = "--help", .help = "Print help", .takes = Flag::Takes::nothing});
  return {flags.all().begin(), flags.all().end()};
}

std::optional<Flag> flag_named(const std::vector<Flag>& flags, const std::string& word) {
  for (const Flag& flag : flags) {
    if (word.starts_with('-') && flag.takes != Flag::Takes::nothing &&
        std::ranges::count(split_list(flag.names), word) > 0)
      return flag;
  }
  return std::nullopt;
}

Position position_after(const std::vector<std::string>& words) {
  Position position{.flags = flags_of(nullptr)};
  for (const std::string& word : words) {
    if (word == "=") continue;  // Bash makes three words of --flag=value.
    if (position.awaiting && !word.starts_with('-')) {
      if (position.awaiting->takes != Flag::Takes::several) position.awaiting.reset();
      continue;
    }
    position.awaiting = flag_named(position.flags, word);
    const auto named = Registry<Command>::all().find(word);
    if (position.command == nullptr && named != Registry<Command>::all().end())
      position = {.command = &named->second, .flags = flags_of(&named->second)};
  }
  return position;
}

/// `kept` goes before each value.
void add_values(Completion& completion, const Flag& flag, const std::string& kept) {
  for (const std::string& value : flag.candidates) completion.candidates.push_back({kept + value});
  const std::string& what = flag.value_name.empty() ? flag.names : flag.value_name;
  completion.files = completion.files || what == "FILE" || what == "PATH" || what == "DIR";
}

Completion all_at(const Position& position, const std::string& word) {
  Completion completion;
  // What comes up to "=", or up to the last comma of a list, stays.
  const std::string kept = word.substr(0, word.find_last_of("=,") + 1);
  if (word.starts_with('-') && !kept.empty()) {
    if (const auto flag = flag_named(position.flags, word.substr(0, word.find('='))))
      add_values(completion, *flag, kept);
  } else if (word.starts_with('-')) {
    for (const Flag& flag : position.flags) {
      for (std::string& name : split_list(flag.names))
        completion.candidates.push_back(
            {std::move(name), flag.help.substr(0, flag.help.find('\n'))});
    }
  } else if (position.awaiting) {
    add_values(completion, *position.awaiting, kept);
  } else if (position.command == nullptr) {
    for (const auto& [name, entry] : Registry<Command>::all()) {
      if (!entry.about.hidden)
        completion.candidates.push_back({std::string{name}, std::string{entry.about.summary}});
    }
  } else {
    for (const Flag& flag : position.flags) {
      if (!flag.names.starts_with('-')) add_values(completion, flag, "");
    }
  }
  return completion;
}

}  // namespace

Completion complete(std::vector<std::string> words) {
  std::string word;
  if (!words.empty() && words.back() != "=") {
    word = std::move(words.back());
    words.pop_back();
  }
  Completion completion = all_at(position_after(words), word);
  std::erase_if(completion.candidates,
                [&](const Completion::Candidate& one) { return !one.word.starts_with(word); });
  return completion;
}

}  // namespace keelson::app
