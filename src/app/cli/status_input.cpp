#include "app/cli/status_input.hpp"

#include <keelson/selector.hpp>
#include <keelson/text.hpp>
#include "model/status/hooks.hpp"
#include "model/status/kind_rule.hpp"
#include "net/credentials/subprocess.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace keelson::app {
namespace {

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) std::cerr << "note: " + printable(note) + '\n';
}

/// A misspelt kind or group would otherwise leave its objects to be assumed Current.
void note_unused_rules(const StatusRules& rules, const std::vector<Manifest>& manifests) {
  std::vector<std::string> unused;
  for (const KindRule& rule : rules.kinds) {
    const auto applies = [&](const Manifest& one) {
      return judging::rule_names_kind(rule, one.object.kind());
    };
    if (std::ranges::none_of(manifests, applies) &&
        std::ranges::count(unused, rule.kind.text()) == 0)
      unused.push_back(rule.kind.text());
  }
  if (!unused.empty()) print_notes({"no resource matches the rules for " + join(unused, ", ")});
}

bool exists(const std::string& path) {
  std::error_code unknown;
  return std::filesystem::exists(path, unknown);
}

Result<std::vector<std::filesystem::path>> as_paths(const std::vector<std::string>& words) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& given : words) {
    if (given.starts_with("https://") || given.starts_with("http://")) {
      return bad_input("URLs are not fetched; download the manifest, or pipe it in with -f -");
    }
    // kubectl takes "-f a.yaml,b.yaml".
    const auto parts = split_list(given);
    const bool whole = parts.size() < 2 || exists(given);
    for (const std::string& path : whole ? std::vector{given} : parts) paths.emplace_back(path);
  }
  return paths;
}

Result<Manifests> kustomize(const std::string& directory) {
  const auto build = [&](std::string command, std::string verb) {
    return wire::run_subprocess({.command = std::move(command),
                                 .arguments = {std::move(verb), "--", directory},
                                 .limit = std::chrono::minutes{5}},
                                {});
  };
  auto built = build("kubectl", "kustomize");
  if (built.is(Errc::not_found)) built = build("kustomize", "build");
  if (built.is(Errc::not_found)) return bad_input("-k needs kubectl or kustomize on the PATH");
  if (!built) return bad_input(built.error().text()).during("-k " + directory);
  return parse_manifests(*built, "-k " + directory);
}

}  // namespace

Task<Result<std::vector<StatusTarget>>> resolve_targets(Client client, Wanted wanted) {
  std::vector<StatusTarget> targets = std::move(wanted.from_manifests);
  for (const auto& [type, name] : wanted.named) {
    const auto resource = co_await client.resolve_name(type);
    if (resource.is(Errc::unknown_kind)) {
      co_return bad_input(
          fmt::format("the cluster has no resource type \"{}\"{}", type,
                      name.empty() ? "" : fmt::format(", and {}/{} is no file", type, name)));
    }
    if (!resource) co_return resource.error();
    targets.push_back({.kind = (*resource)->kind,
                       .key = {.name = name},
                       .cluster_scoped = !(*resource)->namespaced,
                       .selector = name.empty() ? std::optional{wanted.selector} : std::nullopt});
  }
  co_return targets;
}

void StatusInput::declare(Flags& flags) {
  flags.several("-f,--filename", "PATH", paths_, "A file, a directory, or - for standard input");
  flags.several("resources", "WORD", words_,
                "Paths; TYPE/NAME...; TYPE NAME...; or TYPE, with a selector or --all");
  flags.text("-k,--kustomize", "DIR", kustomization_, "What kubectl or kustomize builds from it");
  flags.boolean("-R,--recursive", recursive_, "Read directories at any depth (default: true)");
  flags.text("-l,--selector", "LABELS", selector_.labels, "Only objects with these labels");
  flags.text("--field-selector", "FIELDS", selector_.fields, "Only objects with these fields");
  flags.boolean("--all", all_, "Every object of the TYPE");
  flags.text("-n,--namespace", "NS", ns_, "For objects that name none; otherwise the context's");
  flags.boolean("-A,--all-namespaces", selector_.all_namespaces, "Select in every namespace");
  flags.boolean("--skip-tests", skip_tests_, "Leave out Helm's test hooks");
  flags.boolean("--no-hooks", no_hooks_, "Leave out all of Helm's hooks");
  flags.choice("--rules", rules_.kstatus, {{"default", false}, {"kstatus", true}},
               "kstatus gives exactly that library's verdicts");
  flags
      .several("--rules-file", "FILE", rules_files_,
               "What Current and Failed mean for some kinds; for one kind, the last file counts")
      .takes = Flag::Takes::one_each;
  flags.boolean("--strict", rules_.strict,
                "Also require a load balancer's address and a custom resource's first status");
  flags.boolean("--skip-unused-claims", rules_.skip_unused_claims,
                "A claim that waits for its first consumer counts as Current");
  flags.boolean("--match-manifest", rules_.match_manifest,
                "An object must also hold every field that its manifest sets");
  flags.boolean("--job-events", rules_.job_events,
                "A Job that its TTL has removed takes its outcome from its newest Event");
}

Result<StatusRules> StatusInput::rules() const {
  StatusRules rules = rules_;
  for (const std::string& file : rules_files_) {
    if (file.empty()) continue;  // As from a variable that is not set.
    const auto text = read_text_file(file);
    if (!text) return text.error();
    const auto kinds = parse_kind_rules(*text, file);
    if (!kinds) return kinds.error();
    std::erase_if(rules.kinds, [&](const KindRule& earlier) {
      return std::ranges::any_of(*kinds, [&](const KindRule& later) {
        return later.when.empty() && judging::rule_names_kind(later, earlier.kind);
      });
    });
    rules.kinds.insert(rules.kinds.begin(), kinds->begin(), kinds->end());
  }
  if (rules.kstatus &&
      (rules.strict || rules.skip_unused_claims || rules.job_events || !rules.kinds.empty())) {
    return bad_input(
        "--strict, --rules-file, --skip-unused-claims and --job-events change the default rules, "
        "so they cannot go with --rules kstatus");
  }
  return rules;
}

Result<ResourceWords> StatusInput::sorted_words() const {
  const bool selecting = all_ || !selector_.labels.empty() || !selector_.fields.empty();
  auto sorted = sort_words(words_, selecting, exists);
  if (!sorted) return sorted;
  sorted->paths.insert(sorted->paths.begin(), paths_.begin(), paths_.end());
  if (sorted->resources.empty() && !selector_.fields.empty()) {
    return bad_input("--field-selector needs a TYPE, as in: pods --field-selector spec.nodeName=a");
  }
  if (selector_.all_namespaces && !selecting && !sorted->resources.empty()) {
    return bad_input("an object with a name is in one namespace, so it cannot go with -A");
  }
  if (!sorted->paths.empty() || !sorted->resources.empty() || !kustomization_.empty())
    return sorted;
  if (selecting) return bad_input("a selector or --all needs a TYPE, as in: pods -l app=web");
  if (::isatty(STDIN_FILENO) != 0) {
    return bad_input("name resources as TYPE/NAME, or manifests with -f, or pipe them in");
  }
  sorted->paths.emplace_back("-");
  return sorted;
}

Result<std::vector<Manifest>> StatusInput::read(const ResourceWords& words,
                                                const StatusRules& rules) const {
  const auto labels = LabelSelector::parse(selector_.labels);
  if (!labels) return labels.error().during("--selector");
  const auto paths = as_paths(words.paths);
  if (!paths) return paths.error();
  auto read = read_manifests(*paths, recursive_);
  if (!read) return read.error();
  if (!kustomization_.empty()) {
    auto built = kustomize(kustomization_);
    if (!built) return built.error();
    std::ranges::move(built->items, std::back_inserter(read->items));
  }
  print_notes(read->notes);
  std::erase_if(read->items, [&](const Manifest& manifest) {
    const Json& json = manifest.object.json;
    const judging::HelmHook hook = judging::helm_hook_of(json);
    const auto label = [&](std::string_view key) {
      const Json* value = find_at(json, "/metadata/labels/" + escape_pointer(key));
      return value == nullptr ? std::nullopt : std::optional{string_at(*value, "")};
    };
    return (no_hooks_ && hook != judging::HelmHook::none) ||
           (skip_tests_ && hook == judging::HelmHook::test) ||
           !labels->matches(LabelSelector::Lookup{label});
  });
  if (words.resources.empty()) note_unused_rules(rules, read->items);
  return std::move(read->items);
}

Result<std::vector<Manifest>> StatusInput::manifests(const StatusRules& rules) const {
  if (rules.match_manifest) return bad_input("--match-manifest needs a cluster to compare with");
  const auto words = sorted_words();
  if (!words) return words.error();
  if (!words->resources.empty()) {
    const auto& [type, name] = words->resources.front();
    return bad_input(fmt::format("{}/{}: No such file; a name needs a cluster", type, name));
  }
  return read(*words, rules);
}

Result<Wanted> StatusInput::wanted(const StatusRules& rules) const {
  auto words = sorted_words();
  if (!words) return words.error();
  if (rules.match_manifest && !words->resources.empty()) {
    return bad_input("--match-manifest needs manifests, not names or a selector");
  }
  const auto manifests = read(*words, rules);
  if (!manifests) return manifests.error();
  auto targets = targets_of(*manifests);
  if (!targets) return targets.error();
  print_notes(targets->notes);
  return Wanted{.from_manifests = std::move(targets->items),
                .named = std::move(words->resources),
                .selector = selector_};
}

Error as_cluster_error(Error error) {
  if (error.code != Errc::bad_input) error.code = Errc::unreachable;
  return error;
}

Logger quiet_unless_asked(const Invocation& call) {
  if (!call.log_level) call.log.set_level(LogLevel::off);
  return call.log;
}

}  // namespace keelson::app
