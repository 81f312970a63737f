#include "app/config/keys.hpp"

#include <algorithm>

namespace keelson::app {

KeyRule& KeyRule::check(std::function<Result<void>()> valid) {
  read = [first = std::move(read), then = std::move(valid)](const Setting& setting) {
    auto stored = first(setting);
    return stored ? then() : stored;
  };
  return *this;
}

KeyRule& Keys::add(std::string name, ValueType type,
                   std::function<Result<void>(const Setting&)> read) {
  return rules_.emplace_back(
      KeyRule{.name = std::move(name), .type = type, .read = std::move(read)});
}

bool Keys::given(std::string_view name) const {
  const auto rule = std::ranges::find(rules_, name, &KeyRule::name);
  return rule != rules_.end() && rule->given.has_value();
}

Error Keys::invalid(std::string_view name, std::string_view problem) const {
  std::string origin = origin_;
  for (const KeyRule& rule : rules_) {
    if (rule.name == name && rule.given) origin = rule.given->origin;
  }
  const std::string key = name.empty() ? table_ : table_ + '.' + std::string{name};
  return bad_input(std::string{problem}).during(origin.empty() ? key : origin + ": " + key);
}

std::vector<std::string> Keys::names() const {
  std::vector<std::string> all;
  all.reserve(rules_.size());
  for (const KeyRule& rule : rules_) all.push_back(rule.name);
  return all;
}

void Keys::mention(const std::string& origin) {
  if (origin_.empty()) origin_ = origin;
}

bool Keys::accept(Setting setting) {
  const auto rule = std::ranges::find(rules_, setting.name, &KeyRule::name);
  if (rule == rules_.end()) return false;
  mention(setting.origin);
  rule->given = std::move(setting);
  return true;
}

Result<void> Keys::read_given() const {
  for (const KeyRule& rule : rules_) {
    if (!rule.given) continue;
    if (auto read = rule.read(*rule.given); !read) return invalid(rule.name, read.error().text());
  }
  return {};
}

Result<void> Keys::check_required() const {
  for (const KeyRule& rule : rules_) {
    if (rule.is_required && !rule.given) return invalid(rule.name, "this key must be set");
  }
  return {};
}

}  // namespace keelson::app
