#include "model/status/subject.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace keelson::judging {
namespace {

std::string_view plain_status(const Json& status) {
  if (status.is_bool()) return status.get_bool() ? "True" : "False";
  if (status.is_int64()) return status.get_int64() != 0 ? "True" : "False";
  const std::string lower = lower_case(string_at(status, ""));
  if (lower == "true") return "True";
  if (lower == "false") return "False";
  return lower == "unknown" ? "Unknown" : string_at(status, "");
}

ConditionView read_condition(const Json& entry, std::string_view key = {}) {
  const Json* status = entry.is_object() ? find_at(entry, "/status") : &entry;
  const std::string_view type = string_at(entry, "/type");
  return {.type = type.empty() ? key : type,
          .status = status == nullptr ? "" : plain_status(*status),
          .reason = string_at(entry, "/reason"),
          .message = string_at(entry, "/message"),
          .observed_generation = lenient_integer_at(entry, "/observedGeneration")};
}

}  // namespace

StatusVerdict ConditionView::as(ObjectStatus verdict) const {
  return {.status = verdict, .reason = std::string{reason}, .message = std::string{message}};
}

std::string ConditionView::text() const {
  const std::string cause = describe_cause(reason, message);
  return fmt::format("{}={}", type, status) + (cause.empty() ? "" : " (" + cause + ")");
}

std::vector<ConditionView> conditions_in(const Json& holder) {
  std::vector<ConditionView> conditions;
  const Json* written = find_at(holder, "/conditions");
  if (written == nullptr) return conditions;
  if (!string_at(*written, "/type").empty()) return {read_condition(*written)};
  for (const Json& entry : items_at(*written, "")) conditions.push_back(read_condition(entry));
  if (const JsonObject* by_type = written->if_object()) {
    for (const auto& entry : *by_type) {
      conditions.push_back(read_condition(entry.value(), entry.key()));
    }
  }
  std::erase_if(conditions, [](const ConditionView& entry) { return entry.type.empty(); });
  return conditions;
}

std::vector<ConditionView> conditions_of(const Json& object) {
  const Json* status = find_at(object, "/status");
  return status == nullptr ? std::vector<ConditionView>{} : conditions_in(*status);
}

std::string describe_cause(std::string_view reason, std::string_view message) {
  return fmt::format("{}{}{}", reason, reason.empty() || message.empty() ? "" : ": ", message);
}

std::optional<std::int64_t> lenient_integer_at(const Json& root, std::string_view pointer) {
  const std::string_view text = string_at(root, pointer);
  if (text.empty()) {
    const Json* value = find_at(root, pointer);
    if (value == nullptr) return std::nullopt;
    boost::system::error_code inexact;
    const auto number = value->to_number<std::int64_t>(inexact);
    return inexact ? std::nullopt : std::optional{number};
  }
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
  return (lenient ? lenient_integer_at : integer_at)(*object, pointer).value_or(fallback);
}

std::string_view Subject::text(std::string_view pointer) const {
  return string_at(*object, pointer);
}

bool Subject::flag(std::string_view pointer) const {
  const Json* found = find(pointer);
  return found != nullptr && (lenient || found->is_bool()) && plain_status(*found) == "True";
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

void add_cause(StatusVerdict& verdict, std::string_view source, std::string_view cause) {
  if (cause.empty()) return;
  if (verdict.cause.empty()) verdict.cause = cause;
  add_remark(verdict, describe_cause(source, cause));
}

}  // namespace keelson::judging
