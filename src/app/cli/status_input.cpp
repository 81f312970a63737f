#include "app/cli/status_input.hpp"

#include <keelson/text.hpp>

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
      return one.object.kind().same_objects(rule.kind);
    };
    if (std::ranges::none_of(manifests, applies)) unused.push_back(rule.kind.text());
  }
  if (!unused.empty()) print_notes({"no resource matches the rules for " + join(unused, ", ")});
}

}  // namespace

void StatusInput::declare(Flags& flags) {
  flags.several("-f,--filename", "PATH", paths_, "A file, a directory, or - for standard input");
  flags.several("paths", "PATH", paths_, "The same, without -f");
  flags.boolean("-R,--recursive", recursive_, "Accepted as kubectl's; it is always so");
  flags.text("-n,--namespace", "NS", ns_, "For objects that name none; otherwise the context's");
  flags.choice("--rules", rules_.kstatus, {{"default", false}, {"kstatus", true}},
               "kstatus gives exactly that library's verdicts");
  flags.path("--rules-file", rules_file_, "What Current and Failed mean for other kinds");
  flags.boolean("--strict", rules_.strict,
                "Also require a LoadBalancer's address and a custom resource's first status");
  flags.boolean("--skip-unused-claims", rules_.skip_unused_claims,
                "A claim that waits for its first consumer counts as Current");
}

Result<StatusRules> StatusInput::rules() const {
  if (rules_.kstatus && (rules_.strict || rules_.skip_unused_claims || !rules_file_.empty())) {
    return bad_input(
        "--strict, --rules-file and --skip-unused-claims change the default rules, so they cannot "
        "go with --rules kstatus");
  }
  StatusRules rules = rules_;
  if (rules_file_.empty()) return rules;
  const auto text = read_text_file(rules_file_);
  if (!text) return text.error();
  auto kinds = parse_kind_rules(*text, rules_file_.string());
  if (!kinds) return kinds.error();
  rules.kinds = std::move(*kinds);
  return rules;
}

Result<std::vector<Manifest>> StatusInput::manifests(const StatusRules& rules) const {
  if (!recursive_) return bad_input("directories are always read recursively; name the files");
  std::vector<std::filesystem::path> paths;
  for (const std::string& given : paths_) {
    if (given.starts_with("https://") || given.starts_with("http://")) {
      return bad_input("URLs are not fetched; download the manifest, or pipe it in with -f -");
    }
    // kubectl takes "-f a.yaml,b.yaml".
    std::error_code unknown;
    const auto parts = split_list(given);
    const bool whole = parts.size() < 2 || std::filesystem::exists(given, unknown);
    for (const std::string& path : whole ? std::vector{given} : parts) paths.emplace_back(path);
  }
  if (paths.empty()) {
    if (::isatty(STDIN_FILENO) != 0) return bad_input("name manifests with -f, or pipe them in");
    paths.emplace_back("-");
  }
  auto read = read_manifests(paths);
  if (!read) return read.error();
  print_notes(read->notes);
  note_unused_rules(rules, read->items);
  return std::move(read->items);
}

Result<std::vector<StatusTarget>> StatusInput::targets(const StatusRules& rules) const {
  const auto read = manifests(rules);
  if (!read) return read.error();
  auto targets = targets_of(*read);
  if (!targets) return targets.error();
  print_notes(targets->notes);
  return std::move(targets->items);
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
