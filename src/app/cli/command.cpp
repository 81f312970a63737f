#include "app/cli/command.hpp"

namespace keelson::app {
namespace {

template <class T>
Flag optional_choice(std::string names, std::optional<T>& target, Choices<T> choices,
                     std::string help) {
  return {.names = std::move(names),
          .value_name = join(spellings(choices), "|"),
          .help = std::move(help),
          .take = [&target, choices](
                      const std::string& given) { return store(target, choose(given, choices)); },
          .candidates = spellings(choices)};
}

}  // namespace

Flags shared_flags(Invocation& call, bool reaches_cluster) {
  Flags flags;
  if (reaches_cluster) {
    flags.path("--kubeconfig", call.cluster.kubeconfig,
               "Otherwise KUBECONFIG, the Pod's service account, or ~/.kube/config");
    flags.text("--context", "NAME", call.cluster.context, "The kubeconfig's context to use");
  }
  flags.add(optional_choice("--log-level", call.log_level, log_levels(),
                            "The least that is logged on stderr (default: info)"));
  flags.add(optional_choice("--log-format", call.log_format, log_formats(),
                            "How each record is written (default: text)"));
  return flags;
}

Flag& Flags::boolean(std::string names, bool& target, std::string help) {
  return add({.names = std::move(names),
              .help = std::move(help),
              .takes = Flag::Takes::nothing,
              .take = [&target](const std::string& given) {
                return store(target, parse_boolean(given));
              }});
}

Flag& Flags::text(std::string names, std::string value_name, std::string& target,
                  std::string help) {
  return add({.names = std::move(names),
              .value_name = std::move(value_name),
              .help = std::move(help),
              .default_text = target,
              .take = [&target](const std::string& given) {
                target = given;
                return Result<void>{};
              }});
}

Flag& Flags::path(std::string names, std::filesystem::path& target, std::string help) {
  return add({.names = std::move(names),
              .value_name = "FILE",
              .help = std::move(help),
              .default_text = target.string(),
              .take = [&target](const std::string& given) {
                target = given;
                return Result<void>{};
              }});
}

Flag& Flags::duration(std::string names, Duration& target, std::string help) {
  return add({.names = std::move(names),
              .value_name = "DURATION",
              .help = std::move(help),
              .default_text = format_duration(target),
              .take = [&target](const std::string& given) {
                return store(target, parse_duration(given));
              }});
}

Flag& Flags::repeated(std::string names, std::string value_name, std::vector<std::string>& target,
                      std::string help) {
  return add({.names = std::move(names),
              .value_name = std::move(value_name),
              .help = std::move(help),
              .takes = Flag::Takes::one_each,
              .take = [&target](const std::string& given) {
                target.push_back(given);
                return Result<void>{};
              }});
}

Flag& Flags::several(std::string names, std::string value_name, std::vector<std::string>& target,
                     std::string help) {
  Flag& flag = repeated(std::move(names), std::move(value_name), target, std::move(help));
  flag.takes = Flag::Takes::several;
  return flag;
}

Flag& Flags::list(std::string names, std::string value_name, std::vector<std::string>& target,
                  std::string help) {
  Flag& flag = repeated(std::move(names), std::move(value_name), target, std::move(help));
  flag.take = [&target](const std::string& given) -> Result<void> {
    const auto parts = split_list(given);
    if (parts.empty()) return bad_input("expected at least one name");
    target.insert(target.end(), parts.begin(), parts.end());
    return {};
  };
  return flag;
}

}  // namespace keelson::app
