#include <keelson/selector.hpp>
#include <keelson/text.hpp>
#include "model/base/dns_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace keelson {
namespace {

constexpr std::size_t longest_label_name = 63;

bool is_lower_alphanumeric(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
}

bool is_alphanumeric(char letter) {
  return is_lower_alphanumeric(letter) || (letter >= 'A' && letter <= 'Z');
}

class SelectorParser {
 public:
  explicit SelectorParser(std::string_view text) : text_(text) {}

  Result<LabelSelector> parse() {
    if (at_end()) return selector_;
    while (true) {
      if (auto read = requirement(); !read) return read.error();
      if (at_end()) return selector_;
      if (!take(",")) return expected("a comma");
    }
  }

 private:
  Result<void> requirement() {
    const bool negated = take("!");
    SelectorRequirement parsed{.key = std::string{word()}};
    if (!is_label_key(parsed.key)) return expected("a label key");
    if (negated || at_end() || text_[next_] == ',') {
      parsed.operator_ = negated ? SelectorOperator::DoesNotExist : SelectorOperator::Exists;
    } else if (const bool unequal = take("!="); unequal || take("==") || take("=")) {
      if (auto read = value(parsed); !read) return read;
      if (unequal) parsed.operator_ = SelectorOperator::NotIn;
      // A key that is given twice must meet both, which a map cannot say.
      if (!unequal && selector_.match_labels.emplace(parsed.key, parsed.values[0]).second)
        return {};
    } else if (auto read = set(parsed); !read) {
      return read;
    }
    selector_.match_expressions.push_back(std::move(parsed));
    return {};
  }

  Result<void> set(SelectorRequirement& parsed) {
    const std::string_view name = word();
    if (name != "in" && name != "notin") return expected("=, !=, in or notin");
    parsed.operator_ = name == "in" ? SelectorOperator::In : SelectorOperator::NotIn;
    if (!take("(")) return expected("an opening bracket");
    while (true) {
      if (auto read = value(parsed); !read) return read;
      if (take(")")) return {};
      if (!take(",")) return expected("a comma or a closing bracket");
    }
  }

  Result<void> value(SelectorRequirement& parsed) {
    if (!is_label_value(parsed.values.emplace_back(word()))) return expected("a label value");
    return {};
  }

  /// Also moves to the start of the next token.
  bool at_end() {
    next_ = std::min(text_.find_first_not_of(" \t\r\n", next_), text_.size());
    token_ = next_;
    return next_ == text_.size();
  }

  bool take(std::string_view symbol) {
    if (at_end() || !text_.substr(next_).starts_with(symbol)) return false;
    next_ += symbol.size();
    return true;
  }

  std::string_view word() {
    if (at_end()) return {};
    next_ = std::min(text_.find_first_of(" \t\r\n=!(),<>", next_), text_.size());
    return text_.substr(token_, next_ - token_);
  }

  [[nodiscard]] Error expected(std::string_view what) const {
    return {Errc::bad_input, fmt::format(R"(label selector "{}": expected {} at column {})", text_,
                                         what, token_ + 1)};
  }

  std::string_view text_;
  std::size_t next_ = 0;
  std::size_t token_ = 0;
  LabelSelector selector_;
};

bool meets(const SelectorRequirement& requirement, std::optional<std::string_view> value) {
  const bool listed =
      value && std::ranges::find(requirement.values, *value) != requirement.values.end();
  switch (requirement.operator_) {
    case SelectorOperator::In: return listed;
    case SelectorOperator::NotIn: return !listed;
    case SelectorOperator::Exists: return value.has_value();
    case SelectorOperator::DoesNotExist: return !value;
  }
  return false;
}

/// Empty for a requirement that everything meets. A key or value that no label can have is never
/// written, since its punctuation would be read as more of the selector.
std::string requirement_text(const SelectorRequirement& requirement) {
  const auto& [key, operation, given] = requirement;
  std::vector<std::string> values;
  std::ranges::copy_if(given, std::back_inserter(values), is_label_value);
  const bool takes_values =
      operation == SelectorOperator::In || operation == SelectorOperator::NotIn;
  if (!is_label_key(key) || (takes_values && values.empty())) {
    return meets(requirement, std::nullopt) ? "" : "nothing,!nothing";
  }
  if (!takes_values) return operation == SelectorOperator::Exists ? key : "!" + key;
  return fmt::format("{} {} ({})", key, operation == SelectorOperator::In ? "in" : "notin",
                     fmt::join(values, ","));
}

}  // namespace

Result<LabelSelector> LabelSelector::parse(std::string_view text) {
  if (text.size() > limits::selector_bytes) {
    return Error{Errc::bad_input, "the label selector is " + larger_than(limits::selector_bytes)};
  }
  return SelectorParser{text}.parse();
}

std::string LabelSelector::text() const {
  std::vector<std::string> parts;
  for (const auto& [key, value] : match_labels) {
    parts.push_back(is_label_key(key) && is_label_value(value)
                        ? fmt::format("{}={}", key, value)
                        : requirement_text({key, SelectorOperator::In, {value}}));
  }
  std::ranges::transform(match_expressions, std::back_inserter(parts), requirement_text);
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ","));
}

bool LabelSelector::matches(const Lookup& label) const {
  return std::ranges::all_of(
             match_labels,
             [&](const auto& wanted) { return label(wanted.first) == wanted.second; }) &&
         std::ranges::all_of(match_expressions, [&](const SelectorRequirement& requirement) {
           return meets(requirement, label(requirement.key));
         });
}

bool LabelSelector::matches(const Labels& labels) const {
  return matches([&](std::string_view key) -> std::optional<std::string_view> {
    const auto found = labels.find(key);
    if (found == labels.end()) return std::nullopt;
    return found->second;
  });
}

bool is_label_key(std::string_view text) {
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (!detail::is_dns_subdomain(text.substr(0, slash))) return false;
    text.remove_prefix(slash + 1);
  }
  return !text.empty() && is_label_value(text);
}

bool is_label_value(std::string_view text) {
  if (text.empty()) return true;
  return text.size() <= longest_label_name && is_alphanumeric(text.front()) &&
         is_alphanumeric(text.back()) && std::ranges::all_of(text, [](char letter) {
           return is_alphanumeric(letter) || letter == '-' || letter == '_' || letter == '.';
         });
}

std::string name_selector(std::string_view name) {
  std::string selector = "metadata.name=";
  for (const char letter : name) {
    if (letter == '\\' || letter == ',' || letter == '=') selector += '\\';
    selector += letter;
  }
  return selector;
}

}  // namespace keelson
