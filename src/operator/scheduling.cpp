#include "operator/scheduling.hpp"

#include <keelson/selector.hpp>
#include "model/base/dns_names.hpp"
#include "operator/cli/words.hpp"

#include <fmt/format.h>

namespace keelson::program {
namespace {

/// What comes before `separator`, and what follows it if it is there.
std::pair<std::string, std::optional<std::string>> cut_at(const std::string& text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string::npos) return {text, std::nullopt};
  return {text.substr(0, at), text.substr(at + 1)};
}

/// A taint as `kubectl taint` spells it.
Result<Toleration> parse_toleration(const std::string& text) {
  const auto [taint, effect] = cut_at(text, ':');
  const auto [key, value] = cut_at(taint, '=');
  if (effect && effect != "NoSchedule" && effect != "PreferNoSchedule" && effect != "NoExecute") {
    return cli::bad_input(fmt::format(
        R"(the effect of "{}" must be NoSchedule, PreferNoSchedule or NoExecute)", text));
  }
  const bool any_key = effect && taint.empty();
  if (!any_key && !(is_label_key(key) && is_label_value(value.value_or(""))))
    return cli::bad_input(fmt::format(R"(expected KEY[=VALUE][:EFFECT], found "{}")", text));
  return Toleration{.key = key,
                    .operator_ = value ? "Equal" : "Exists",
                    .value = value.value_or(""),
                    .effect = effect.value_or("")};
}

Result<void> add_node_label(Labels& selector, const std::string& text) {
  const auto [key, value] = cut_at(text, '=');
  if (!value || !is_label_key(key) || !is_label_value(*value)) {
    return cli::bad_input(
        fmt::format(R"(expected KEY=VALUE, or KEY= for an empty value, found "{}")", text));
  }
  if (selector.emplace(key, *value).first->second == *value) return {};
  return cli::bad_input(fmt::format("no node has two values of {}", key));
}

}  // namespace

Result<Scheduling> parse_scheduling(const SchedulingFlags& flags) {
  Scheduling scheduling{.priority_class = flags.priority_class};
  for (const std::string& text : flags.tolerations) {
    if (auto read = cli::store(scheduling.tolerations.emplace_back(), parse_toleration(text));
        !read)
      return read.error().during("--toleration");
  }
  for (const std::string& text : flags.node_selector) {
    if (auto added = add_node_label(scheduling.node_selector, text); !added)
      return added.error().during("--node-selector");
  }
  if (!flags.priority_class.empty() && !detail::is_dns_subdomain(flags.priority_class)) {
    return cli::bad_input(fmt::format(R"("{}" cannot name a PriorityClass)", flags.priority_class))
        .during("--priority-class");
  }
  return scheduling;
}

}  // namespace keelson::program
