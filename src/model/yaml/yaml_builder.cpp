#include "model/yaml/yaml_builder.hpp"
#include <keelson/text.hpp>
#include "model/yaml/yaml_scalar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

// NOLINTBEGIN(*-union-access, *-reinterpret-cast): libyaml's events are unions of unsigned text.
namespace keelson::yaml {
namespace {

std::string name_or_empty(const yaml_char_t* name) {
  return name == nullptr ? "" : reinterpret_cast<const char*>(name);
}

Error too_deep() {
  return {Errc::bad_input, fmt::format("nested more than {} levels deep", limits::yaml_depth)};
}

/// Merged members replace those written above the merge key. YAML says otherwise; kubectl does
/// this.
Result<void> merge_members(JsonObject& target, Json merged) {
  JsonArray sources;
  if (merged.is_array()) {
    sources = std::move(merged.get_array());
  } else {
    sources.push_back(std::move(merged));
  }
  // The first of several mappings wins, so it goes in last.
  for (; !sources.empty(); sources.pop_back()) {
    if (!sources.back().is_object()) {
      return Error{Errc::bad_input, "the merge key << takes a mapping or a list of mappings"};
    }
    for (auto& member : sources.back().get_object()) {
      target[member.key()] = std::move(member.value());
    }
  }
  return {};
}

}  // namespace

Result<void> Builder::add(const yaml_event_t& event) {
  switch (event.type) {
    case YAML_SCALAR_EVENT: return add_scalar(event);
    case YAML_ALIAS_EVENT: return add_alias(name_or_empty(event.data.alias.anchor));
    case YAML_MAPPING_START_EVENT:
      return open(JsonObject{}, name_or_empty(event.data.mapping_start.anchor),
                  event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
    case YAML_SEQUENCE_START_EVENT:
      return open(JsonArray{}, name_or_empty(event.data.sequence_start.anchor),
                  event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT: return close();
    default: return {};
  }
}

Result<void> Builder::count_values(std::size_t more) {
  values_ += more;
  if (values_ <= limits::yaml_values) return {};
  return Error{Errc::bad_input, fmt::format("more than the limit of {} values; split the input",
                                            limits::yaml_values)};
}

Json Builder::finish() {
  anchors_.clear();
  return std::exchange(root_, nullptr);
}

Result<void> Builder::add_scalar(const yaml_event_t& event) {
  const auto& scalar = event.data.scalar;
  const std::string_view text{reinterpret_cast<const char*>(scalar.value), scalar.length};
  const std::string tag = name_or_empty(scalar.tag);
  const bool plain = tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE;

  auto value = plain ? Result<Json>{plain_scalar(text)} : tagged_scalar(tag, text);
  if (!value) return value.error();
  if (value->is_double() && !std::isfinite(value->get_double())) {
    return Error{Errc::bad_input, "JSON has no infinity or NaN; put the value in quotes"};
  }
  return place({.value = std::move(*value),
                .bytes = sizeof(Json) + text.size(),
                .merge_key = text == "<<" && (plain || tag == "tag:yaml.org,2002:merge")},
               name_or_empty(scalar.anchor));
}

Result<void> Builder::add_alias(const std::string& anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    const bool cycle = std::ranges::find(open_, anchor, &Open::anchor) != open_.end();
    return Error{Errc::bad_input,
                 cycle ? "an alias refers to the value that contains it"
                       : "an alias has no anchor earlier in its document; text that starts with * "
                         "needs quotes"};
  }
  if (open_.size() + found->second.depth > limits::yaml_depth) return too_deep();
  if (auto charged = charge_copy(found->second); !charged) return charged;
  return place(found->second, {});
}

Result<void> Builder::open(Json empty, std::string anchor, bool bracketed) {
  if (open_.size() == limits::yaml_depth) return too_deep();
  const std::size_t brackets = (open_.empty() ? 0 : open_.back().brackets) + (bracketed ? 1 : 0);
  if (brackets > limits::yaml_bracket_depth) {
    return Error{Errc::bad_input, fmt::format("brackets are nested more than {} levels deep",
                                              limits::yaml_bracket_depth)};
  }
  anchors_.erase(anchor);
  open_.push_back({.node = {.value = std::move(empty), .depth = 1},
                   .anchor = std::move(anchor),
                   .brackets = brackets});
  return {};
}

Result<void> Builder::close() {
  Open closed = std::move(open_.back());
  open_.pop_back();
  return place(std::move(closed.node), closed.anchor);
}

Result<void> Builder::place(Node node, const std::string& anchor) {
  if (auto counted = count_values(1); !counted) return counted;
  if (!anchor.empty()) {
    if (auto charged = charge_copy(node); !charged) return charged;
    anchors_.insert_or_assign(anchor, node);
  }
  if (open_.empty()) {
    root_ = std::move(node.value);
    return {};
  }
  Open& parent = open_.back();
  parent.node.bytes += node.bytes;
  parent.node.depth = std::max(parent.node.depth, node.depth + 1);
  if (parent.node.value.is_array()) {
    parent.node.value.get_array().push_back(std::move(node.value));
    return {};
  }
  if (!parent.key) {
    auto name = member_name(node.value);
    if (!name) return name.error();
    parent.key = std::move(*name);
    parent.merging = node.merge_key;
    return {};
  }
  const std::string key = std::move(*parent.key);
  parent.key.reset();
  if (parent.merging) {
    if (auto charged = charge_copy(node); !charged) return charged;
    return merge_members(parent.node.value.get_object(), std::move(node.value));
  }
  parent.node.value.get_object()[key] = std::move(node.value);
  return {};
}

Result<void> Builder::charge_copy(const Node& node) {
  copied_bytes_ += node.bytes;
  if (copied_bytes_ <= limits::yaml_alias_bytes) return {};
  return Error{Errc::bad_input, "what anchors, aliases and merge keys copy is " +
                                    larger_than(limits::yaml_alias_bytes)};
}

}  // namespace keelson::yaml
// NOLINTEND(*-union-access, *-reinterpret-cast)
