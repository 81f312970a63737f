// A label selector, in kubectl's form or as JSON, then labels to try it on: a key=value a line.
#include <keelson/selector.hpp>
#include "fuzz/target.hpp"

namespace keelson::fuzz {
namespace {

void check_selector(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\n'));
  const bool as_json = text.starts_with('{');
  const auto selector = as_json ? from_text<LabelSelector>(text) : LabelSelector::parse(text);
  if (!selector) {
    return expect_refusal(selector.error(), as_json ? Errc::malformed : Errc::bad_input);
  }
  const auto sent = LabelSelector::parse(selector->text());
  expect(sent.has_value(), "any selector can be sent to a server");

  Labels labels;
  for (const std::string& line : lines_of(input.substr(text.size()))) {
    const std::string key = line.substr(0, line.find('='));
    const std::string value = line.substr(std::min(line.size(), key.size() + 1));
    if (is_label_key(key) && is_label_value(value)) labels[key] = value;
    expect(sent->matches(labels) == selector->matches(labels), "the server chooses as we do");
  }
}

const Registration selector_target{"selector", check_selector};

}  // namespace
}  // namespace keelson::fuzz
