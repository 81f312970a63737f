#include "model/json/json_picker.hpp"

#include <keelson/json.hpp>
#include <keelson/text.hpp>
#include "model/json/json_handler.hpp"
#include "model/json/json_nesting.hpp"
#include "model/json/plain_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace keelson::detail {
namespace {

/// One step of the pointers, which share their common prefixes.
struct PointerNode {
  std::string name;
  std::vector<std::size_t> slots;  // The pointers that end here.
  std::vector<PointerNode> children;

  [[nodiscard]] const PointerNode* child(std::string_view wanted) const {
    const auto found = std::ranges::find(children, wanted, &PointerNode::name);
    return found == children.end() ? nullptr : &*found;
  }

  void add(std::string_view pointer, std::size_t slot) {
    if (pointer.empty()) return slots.push_back(slot);
    const std::size_t end = std::min(pointer.find('/', 1), pointer.size());
    std::string segment;
    for (std::size_t at = 1; at < end; ++at) {
      const bool escape = pointer[at] == '~' && at + 1 < end;
      const char letter = escape ? pointer[++at] : pointer[at];
      segment += escape ? "~/"[letter == '1' ? 1 : 0] : letter;
    }
    auto found = std::ranges::find(children, segment, &PointerNode::name);
    if (found == children.end()) found = children.insert(found, {.name = std::move(segment)});
    found->add(pointer.substr(end), slot);
  }
};

bool is_json_space(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

boost::json::parse_options options_below_root() {
  auto options = parse_options();
  options.max_depth -= 1;
  return options;
}

}  // namespace

/// Steps through the containers that a pointer leads into, and validates the rest as it skips.
struct JsonPicker::Walk {
  PointerNode root;
  boost::json::basic_parser<DiscardingHandler> parser{options_below_root()};
  std::string_view rest;
  std::string_view* picked = nullptr;
  std::optional<std::size_t> last;
  std::optional<std::string> problem;
  std::string scratch;

  bool next_is(char wanted) {
    while (!rest.empty() && is_json_space(rest.front())) rest.remove_prefix(1);
    return rest.starts_with(wanted);
  }

  bool take(char wanted) {
    if (!next_is(wanted)) return false;
    rest.remove_prefix(1);
    return true;
  }

  /// What has been passed since `start`, less the white space that the parser reads after a value.
  std::string_view since(const char* start) const {
    std::string_view text{start, rest.data()};
    while (!text.empty() && is_json_space(text.back())) text.remove_suffix(1);
    return text;
  }

  bool skip() {
    if (const std::size_t length = plain_value_length(rest))
      return rest.remove_prefix(length), true;
    boost::system::error_code failure;
    parser.reset();
    const std::size_t used = parser.write_some(false, rest.data(), rest.size(), failure);
    if (!failure) return rest.remove_prefix(used), true;
    if (!problem) {
      problem = failure == boost::json::error::too_deep
                    ? fmt::format("nested deeper than {} levels", limits::json_depth)
                    : "invalid JSON: " + failure.message();
    }
    const auto end = next_is('{') || next_is('[') ? JsonNesting{}.find_end(rest) : std::nullopt;
    if (end) rest.remove_prefix(*end);
    return end.has_value();
  }

  bool members(const PointerNode& node) {
    if (take('}')) return true;
    do {
      if (!next_is('"')) return false;
      const char* start = rest.data();
      const std::size_t simple = simple_string_length(rest);
      rest.remove_prefix(simple);
      if (simple == 0 && !skip()) return false;
      const PointerNode* child = node.child(simple > 0 ? std::string_view{start + 1, simple - 2}
                                                       : unquote(since(start), scratch));
      if (!take(':') || !value(child)) return false;
    } while (take(','));
    return take('}');
  }

  bool elements(const PointerNode& node) {
    if (take(']')) return true;
    std::size_t index = 0;
    do {
      if (!value(node.child(std::to_string(index++)))) return false;
    } while (take(','));
    return take(']');
  }

  bool value(const PointerNode* node) {
    if (node == nullptr) return skip();
    const bool object = next_is('{');
    const char* start = rest.data();
    if (node->children.empty() || !(object || next_is('['))) {
      if (!skip()) return false;
    } else {
      rest.remove_prefix(1);
      if (!(object ? members(*node) : elements(*node))) return false;
    }
    const std::string_view text = since(start);
    for (const std::size_t slot : node->slots) picked[slot] = text == "null" ? "" : text;
    return !last || picked[*last].empty();
  }
};

JsonPicker::JsonPicker(const std::vector<std::string>& pointers)
    : picked_(pointers.size()), walk_(std::make_unique<Walk>()) {
  for (std::size_t slot = 0; slot < pointers.size(); ++slot) walk_->root.add(pointers[slot], slot);
}

JsonPicker::JsonPicker(JsonPicker&&) noexcept = default;
JsonPicker& JsonPicker::operator=(JsonPicker&&) noexcept = default;
JsonPicker::~JsonPicker() = default;

Result<void> JsonPicker::pick(std::string_view text) {
  std::ranges::fill(picked_, std::string_view{});
  walk_->rest = text;
  walk_->picked = picked_.data();
  walk_->problem.reset();
  const bool whole = walk_->value(&walk_->root) && std::ranges::all_of(walk_->rest, is_json_space);
  if (whole && !walk_->problem) return {};
  return Error{Errc::malformed, walk_->problem.value_or("invalid JSON: syntax error")};
}

void JsonPicker::pick_until(std::string_view text, std::size_t last) {
  walk_->last = last;
  std::ignore = pick(text);
  walk_->last.reset();
}

std::string_view unquote(std::string_view json, std::string& scratch) {
  if (json.size() < 2 || json.front() != '"') return json;
  if (json.find('\\') == std::string_view::npos) return json.substr(1, json.size() - 2);
  const auto parsed = parse_json(json);
  if (!parsed) return json;
  scratch = parsed->get_string();
  return scratch;
}

void split_container(std::string_view json, std::vector<std::string_view>& parts) {
  parts.clear();
  if (!json.starts_with('{') && !json.starts_with('[')) return;
  JsonNesting nesting;
  std::size_t start = 1;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (at == start) at += plain_value_length(json.substr(at));
    if (at == json.size()) break;
    const char letter = json[at];
    const bool last = nesting.step(letter) && nesting.depth() == 0;
    const bool between = (letter == ',' || letter == ':') && nesting.depth() == 1;
    if (!last && (!between || nesting.in_string())) continue;
    if (const auto part = trim(json.substr(start, at - start)); !part.empty())
      parts.push_back(part);
    start = at + 1;
  }
}

}  // namespace keelson::detail
