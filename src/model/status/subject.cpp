#include "model/status/subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace keelson::judging {
namespace {

Result<ConditionView> read_condition(const Json& entry, std::size_t index) {
  const auto mistyped = [&](std::string_view cause) {
    return Error{Errc::malformed, fmt::format("status.conditions[{}]{}", index, cause)};
  };
  if (entry.is_null()) return ConditionView{};
  if (!entry.is_object()) return mistyped(" is not an object");
  for (const std::string_view name : {"type", "status", "reason", "message"}) {
    const Json* value = entry.get_object().if_contains(name);
    if (value != nullptr && !value->is_null() && !value->is_string()) {
      return mistyped(fmt::format(".{} is not a string", name));
    }
  }
  return ConditionView{.type = string_at(entry, "/type"),
                       .status = string_at(entry, "/status"),
                       .reason = string_at(entry, "/reason"),
                       .message = string_at(entry, "/message"),
                       .observed_generation = lenient_integer_at(entry, "/observedGeneration")};
}

}  // namespace

StatusVerdict ConditionView::as(ObjectStatus verdict) const {
  return {.status = verdict, .reason = std::string{reason}, .message = std::string{message}};
}

Result<std::vector<ConditionView>> read_conditions(const Json& object) {
  const Json* status = find_at(object, "/status");
  if (status != nullptr && !status->is_null() && !status->is_object()) {
    return Error{Errc::malformed, "status is not an object"};
  }
  const Json* list = find_at(object, "/status/conditions");
  if (list != nullptr && !list->is_null() && !list->is_array()) {
    return Error{Errc::malformed, "status.conditions is not a list"};
  }
  std::vector<ConditionView> conditions;
  for (const Json& entry : items_at(object, "/status/conditions")) {
    auto condition = read_condition(entry, conditions.size());
    if (!condition) return condition.error();
    conditions.push_back(*condition);
  }
  return conditions;
}

std::optional<std::int64_t> lenient_integer_at(const Json& root, std::string_view pointer) {
  const std::string_view text = string_at(root, pointer);
  if (text.empty()) return integer_at(root, pointer);
  std::int64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::span<const Json> items_at(const Json& root, std::string_view pointer) {
  const Json* found = find_at(root, pointer);
  if (found == nullptr || !found->is_array()) return {};
  return {found->get_array().data(), found->get_array().size()};
}

const Json* Subject::find(std::string_view pointer) const { return find_at(*object, pointer); }

std::int64_t Subject::count(std::string_view pointer, std::int64_t fallback) const {
  return integer_at(*object, pointer).value_or(fallback);
}

std::string_view Subject::text(std::string_view pointer) const {
  return string_at(*object, pointer);
}

bool Subject::flag(std::string_view pointer) const {
  const Json* found = find(pointer);
  return found != nullptr && found->is_bool() && found->get_bool();
}

const ConditionView* Subject::condition(std::string_view type, std::string_view status) const {
  const auto found = std::ranges::find_if(
      conditions, [&](const ConditionView& entry) { return entry.is(type, status); });
  return found == conditions.end() ? nullptr : &*found;
}

StatusVerdict current(std::string message) {
  return {.status = ObjectStatus::current, .message = std::move(message)};
}

StatusVerdict in_progress(std::string reason, std::string message) {
  return {.status = ObjectStatus::in_progress,
          .reason = std::move(reason),
          .message = std::move(message)};
}

StatusVerdict failed(std::string reason, std::string message) {
  return {
      .status = ObjectStatus::failed, .reason = std::move(reason), .message = std::move(message)};
}

StatusVerdict unknown(std::string message) {
  return {.status = ObjectStatus::unknown, .message = std::move(message)};
}

void add_remark(StatusVerdict& verdict, std::string_view remark) {
  if (!verdict.message.empty() && !remark.empty()) verdict.message += "; ";
  verdict.message += remark;
}

}  // namespace keelson::judging
