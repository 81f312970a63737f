#include "model/status/json_path.hpp"

#include <keelson/text.hpp>
#include "model/status/subject.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <array>
#include <set>

namespace keelson::judging {
namespace {

using Step = JsonPath::Step;
using Members = JsonPath::Members;
using Comparison = JsonPath::Comparison;
using Values = std::vector<const Json*>;

/// Reads from left to right, and remembers its first complaint.
class PathParser {
 public:
  explicit PathParser(std::string_view text) : text_(text), rest_(trim(text)) {}

  Result<std::vector<Step>> parse() {
    const bool braced = take("{");
    std::vector<Step> steps;
    if (!take("$") && !rest_.starts_with('.') && !rest_.starts_with('[')) steps.push_back(child());
    while (!failure_ && !rest_.empty() && !(braced && rest_.starts_with('}'))) {
      if (take("..")) {
        steps.emplace_back(JsonPath::Descendants{});
        steps.push_back(take("[") ? bracket() : child());
      } else if (take(".[") || take("[")) {
        steps.push_back(bracket());
      } else {
        expect(".");
        steps.push_back(child());
      }
    }
    if (braced) expect("}");
    if (steps.empty()) complain("a name");
    if (!rest_.empty()) complain("the end");
    if (failure_) return *failure_;
    return steps;
  }

 private:
  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }
  void expect(std::string_view token) {
    if (!take(token)) complain(fmt::format("\"{}\"", token));
  }
  void complain(std::string_view wanted) {
    if (failure_) return;
    const auto column = trim(text_).size() - rest_.size() + 1;
    failure_ = Error{Errc::bad_input,
                     fmt::format("expected {} at column {} of {}", wanted, column, trim(text_))};
  }

  /// Up to any of `stops`, unless a backslash comes before it.
  std::string word(std::string_view stops) {
    std::string text;
    while (!rest_.empty() && stops.find(rest_.front()) == std::string_view::npos) {
      if (rest_.size() > 1) take("\\");
      text += rest_.front();
      rest_.remove_prefix(1);
    }
    return text;
  }
  Members name(std::string_view stops) {
    Members members{{word(stops)}};
    if (members.names.front().empty()) complain("a name");
    return members;
  }
  Step child() { return take("*") ? Step{JsonPath::Children{}} : Step{name(".[]{}$* ")}; }

  std::optional<std::string> quoted() {
    const std::string_view quote = rest_.substr(0, 1);
    if (!take("'") && !take("\"")) return std::nullopt;
    std::string text = word(quote);
    expect(quote);
    return text;
  }
  std::optional<std::int64_t> number() {
    skip_spaces();
    const std::string digits = word(":,] ");
    const auto value = lenient_integer_at(Json(digits), "");
    if (!value && !digits.empty()) complain("a whole number, or a name in quotes,");
    skip_spaces();
    return value;
  }

  /// What follows "[".
  Step bracket() {
    Step step = JsonPath::Children{};
    if (take("?(")) {
      step = filter();
    } else if (!take("*")) {
      const std::size_t stop = rest_.find_first_of(":]'\"");
      const bool is_slice = stop != std::string_view::npos && rest_[stop] == ':';
      step = is_slice ? Step{slice()} : Step{members()};
    }
    expect("]");
    return step;
  }
  Members members() {
    Members members;
    for (bool more = true; more; more = take(",")) {
      skip_spaces();
      if (auto text = quoted()) {
        members.names.push_back(std::move(*text));
      } else if (const auto index = number()) {
        members.names.push_back(std::to_string(*index));
      } else {
        complain("an index");
      }
    }
    return members;
  }
  JsonPath::Slice slice() {
    JsonPath::Slice slice{.from = number()};
    expect(":");
    slice.to = number();
    if (take(":")) slice.stride = number().value_or(1);
    if (slice.stride < 1) complain("a step above zero");
    return slice;
  }

  std::vector<Members> relative_path() {
    std::vector<Members> path;
    expect("@");
    while (!failure_) {
      if (take(".")) {
        path.push_back(name(".[]{}()=!<> "));
      } else if (take("[")) {
        path.push_back(members());
        expect("]");
      } else {
        break;
      }
    }
    return path;
  }
  Json literal() {
    if (auto text = quoted()) return Json(*text);
    auto value = parse_json(word(") "));
    if (value && value->is_primitive()) return std::move(*value);
    complain("a number, true, false or a string in quotes");
    return {};
  }
  JsonPath::Filter filter() {
    using enum Comparison;
    constexpr std::array<std::pair<std::string_view, Comparison>, 6> operators{{{"==", equal},
                                                                                {"!=", unequal},
                                                                                {"<=", at_most},
                                                                                {">=", at_least},
                                                                                {"<", less},
                                                                                {">", more}}};
    skip_spaces();
    JsonPath::Filter filter{.path = relative_path()};
    skip_spaces();
    for (const auto& [sign, comparison] : operators) {
      if (!take(sign)) continue;
      filter.comparison = comparison;
      skip_spaces();
      if (rest_.starts_with('@')) {
        filter.other = relative_path();
      } else {
        filter.other.emplace<Json>(literal());
      }
      skip_spaces();
      break;
    }
    expect(")");
    return filter;
  }

  std::string_view text_;
  std::string_view rest_;
  std::optional<Error> failure_;
};

void select(const Members& step, const Json& from, Values& into) {
  for (const std::string& name : step.names) {
    const Json* found = nullptr;
    if (const JsonObject* object = from.if_object()) {
      found = object->if_contains(name);
    } else if (const JsonArray* list = from.if_array()) {
      const std::int64_t index = lenient_integer_at(Json(name), "").value_or(std::ssize(*list));
      found = list->if_contains(
          static_cast<std::size_t>(index < 0 ? index + std::ssize(*list) : index));
    }
    if (found != nullptr) into.push_back(found);
  }
}

void select(JsonPath::Children /*step*/, const Json& from, Values& into) {
  if (const JsonObject* object = from.if_object()) {
    for (const auto& member : *object) into.push_back(&member.value());
  }
  for (const Json& item : items_at(from, "")) into.push_back(&item);
}

void select(JsonPath::Descendants /*step*/, const Json& from, Values& into) {
  std::size_t next = into.size();
  for (into.push_back(&from); next < into.size(); ++next) {
    select(JsonPath::Children{}, *into[next], into);
  }
}

void select(const JsonPath::Slice& step, const Json& from, Values& into) {
  const auto items = items_at(from, "");
  const std::int64_t size = std::ssize(items);
  const auto place = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const std::int64_t end = place(step.to.value_or(size));
  for (std::int64_t at = place(step.from.value_or(0)); at < end;
       at += std::min(step.stride, size)) {
    into.push_back(&items[static_cast<std::size_t>(at)]);
  }
}

const Json* follow(const std::vector<Members>& path, const Json& from) {
  const Json* place = &from;
  for (const Members& step : path) {
    Values found;
    select(step, *place, found);
    if (found.empty() || found.front()->is_null()) return nullptr;
    place = found.front();
  }
  return place;
}

std::partial_ordering order_of(const Json& left, const Json& right) {
  if (same_meaning(left, right)) return std::partial_ordering::equivalent;
  if (left.is_number() && right.is_number()) {
    return left.to_number<double>() <=> right.to_number<double>();
  }
  if (left.is_string() && right.is_string()) return string_at(left, "") <=> string_at(right, "");
  return std::partial_ordering::unordered;
}

bool passes(const JsonPath::Filter& filter, const Json& item) {
  const Json* left = follow(filter.path, item);
  const auto* path = std::get_if<std::vector<Members>>(&filter.other);
  const Json* right = path != nullptr ? follow(*path, item) : std::get_if<Json>(&filter.other);
  if (left == nullptr || right == nullptr) return false;
  const std::partial_ordering order = order_of(*left, *right);
  switch (filter.comparison) {
    case Comparison::equal: return std::is_eq(order);
    case Comparison::unequal: return !std::is_eq(order);
    case Comparison::less: return std::is_lt(order);
    case Comparison::at_most: return std::is_lteq(order);
    case Comparison::more: return std::is_gt(order);
    case Comparison::at_least: return std::is_gteq(order);
    case Comparison::exists: break;
  }
  return true;
}

void select(const JsonPath::Filter& step, const Json& from, Values& into) {
  for (const Json& item : items_at(from, "")) {
    if (passes(step, item)) into.push_back(&item);
  }
}

}  // namespace

Result<JsonPath> JsonPath::parse(std::string_view text) {
  JsonPath path;
  if (!text.starts_with('/')) {
    auto steps = PathParser{text}.parse();
    if (!steps) return steps.error();
    path.steps_ = std::move(*steps);
    return path;
  }
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('/', 1), text.size());
    std::string name{text.substr(1, end - 1)};
    boost::replace_all(name, "~1", "/");
    boost::replace_all(name, "~0", "~");
    path.steps_.emplace_back(Members{{std::move(name)}});
    text.remove_prefix(end);
  }
  return path;
}

std::vector<const Json*> JsonPath::find(const Json& root) const {
  Values values{&root};
  for (const Step& step : steps_) {
    Values next;
    for (const Json* value : values) {
      std::visit([&](const auto& each) { select(each, *value, next); }, step);
    }
    // Each value is kept once, so that no path finds more than the object holds.
    std::set<const Json*> seen;
    std::erase_if(next,
                  [&](const Json* one) { return one->is_null() || !seen.insert(one).second; });
    values = std::move(next);
  }
  return values;
}

std::optional<std::string> JsonPath::as_pointer() const {
  std::string pointer;
  for (const Step& step : steps_) {
    const auto* members = std::get_if<Members>(&step);
    if (members == nullptr || members->names.size() != 1) return std::nullopt;
    pointer += '/' + escape_pointer(members->names.front());
  }
  return pointer;
}

std::string plain_text(const Json& value) {
  return value.is_string() ? std::string{value.get_string()} : to_text(value);
}

bool same_meaning(const Json& left, const Json& right) {
  if (left.is_string() == right.is_string()) return same_value(left, right);
  const Json& other = left.is_string() ? right : left;
  const auto read = parse_json(lower_case(string_at(left.is_string() ? left : right, "")));
  return read && other.is_primitive() && same_value(*read, other);
}

}  // namespace keelson::judging
