#include "app/config/setting.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

#include <limits>
#include "app/cli/words.hpp"
#include "app/config/toml.hpp"

namespace keelson::app {
namespace {

Error wrong_setting_type(std::string_view expected, const Json& found) {
  std::string shown = "a date or a number that is not finite";
  if (found.is_object()) {
    shown = "a table";
  } else if (found.is_array()) {
    shown = "a list";
  } else if (found.is_double()) {
    shown = fmt::format("{}", found.get_double());
    if (shown.find_first_of(".e") == std::string::npos) shown += ".0";
  } else if (!found.is_null()) {
    shown = to_text(found);
  }
  return bad_input(fmt::format("expected {}, found {}", expected, shown));
}

Result<std::string> setting_string(const Json& value) {
  if (!value.is_string()) return wrong_setting_type("a string in quotes", value);
  return std::string{value.get_string()};
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted = (text.starts_with('"') || text.starts_with('\'')) &&
                      text.find(text.front(), 1) == text.size() - 1;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

/// `a,b`, or TOML's `["a", "b"]`, or the `[a, b]` that a shell leaves of that.
Json list_from_text(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (auto strings = parse_toml_strings('[' + std::string{text} + ']')) return to_json(*strings);
  return to_json(split_list(text));
}

/// `a=b,c=d`
Result<StringMap> map_from_text(std::string_view text) {
  StringMap entries;
  for (const std::string_view entry : split_list(text)) {
    const auto equals = entry.find('=');
    if (equals == std::string_view::npos) return wrong_setting_type("name=value", Json(entry));
    entries[std::string{trim(entry.substr(0, equals))}] = trim(entry.substr(equals + 1));
  }
  return entries;
}

}  // namespace

Setting Setting::of(std::string_view key, Json value, std::string origin) {
  const auto dot = key.rfind('.');
  const bool has_table = dot != std::string_view::npos;
  Setting setting{.table = std::string{has_table ? key.substr(0, dot) : ""},
                  .name = std::string{has_table ? key.substr(dot + 1) : key},
                  .origin = std::move(origin)};
  setting.value = std::move(value);
  return setting;
}

Setting Setting::from_text(std::string_view key, std::string_view text, std::string origin) {
  Setting setting = of(key, Json(text), std::move(origin));
  setting.untyped = true;
  return setting;
}

Result<Setting> Setting::from_assignment(std::string_view assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    return wrong_setting_type("KEY=VALUE", Json(assignment));
  }
  return from_text(trim(assignment.substr(0, equals)),
                   without_quotes(trim(assignment.substr(equals + 1))), "--set");
}

Result<bool> Setting::boolean() const {
  if (untyped) return parse_boolean(value.get_string());
  if (!value.is_bool()) return wrong_setting_type("true or false", value);
  return value.get_bool();
}

Result<std::int64_t> Setting::integer(std::int64_t least, std::int64_t most) const {
  if (!untyped && !value.is_int64() && !value.is_uint64()) {
    return wrong_setting_type("a whole number", value);
  }
  auto read = parse_integer(untyped ? std::string{value.get_string()} : to_text(value));
  if (!read) return read;
  if (*read < least) return bad_input(fmt::format("must be at least {}, found {}", least, *read));
  if (*read > most) return bad_input(fmt::format("must be at most {}, found {}", most, *read));
  return read;
}

Result<double> Setting::number(double least) const {
  if (!untyped && !value.is_number()) return wrong_setting_type("a number", value);
  auto read =
      untyped ? parse_number(value.get_string()) : Result<double>{value.to_number<double>()};
  if (!read || *read >= least) return read;
  return bad_input(fmt::format("must be at least {}, found {}", least, *read));
}

Result<std::string> Setting::text() const { return setting_string(value); }

Result<Duration> Setting::duration(Duration least) const {
  if (value == Json(0)) return from_text(key(), "0", origin).duration(least);
  if (!value.is_string()) return wrong_setting_type(R"(a duration such as "30s")", value);
  auto read = parse_duration(trim(value.get_string()));
  if (!read) return bad_input(read.error().text());
  if (*read >= least) return read;
  return bad_input(
      fmt::format("must be at least {}, found {}", format_duration(least), to_text(value)));
}

Result<std::filesystem::path> Setting::path() const {
  const auto given = text();
  if (!given) return given.error();
  return given->empty() ? std::filesystem::path{} : folder / *given;
}

Result<std::vector<std::string>> Setting::list() const {
  const Json elements = untyped ? list_from_text(value.get_string()) : value;
  if (!elements.is_array()) return wrong_setting_type(R"(a list such as ["a", "b"])", value);
  std::vector<std::string> strings;
  for (const Json& element : elements.get_array()) {
    auto read = setting_string(element);
    if (!read) return read.error().during(fmt::format("item {}", strings.size() + 1));
    strings.push_back(std::move(*read));
  }
  return strings;
}

Result<StringMap> Setting::map() const {
  if (untyped) return map_from_text(value.get_string());
  if (!value.is_object()) return wrong_setting_type(R"(a table such as {a = "b"})", value);
  StringMap entries;
  for (const auto& member : value.get_object()) {
    auto read = setting_string(member.value());
    if (!read) return read.error().during(member.key());
    entries.emplace(member.key(), std::move(*read));
  }
  return entries;
}

Result<Json> Setting::as(ValueType type) const {
  const auto json = [](const auto& read) -> Result<Json> {
    if (!read) return read.error();
    return to_json(*read);
  };
  using Limits = std::numeric_limits<std::int64_t>;
  switch (type) {
    case ValueType::boolean: return json(boolean());
    case ValueType::integer: return json(integer(Limits::min(), Limits::max()));
    case ValueType::number: return json(number(std::numeric_limits<double>::lowest()));
    case ValueType::list: return json(list());
    case ValueType::map: return json(map());
    case ValueType::path: {
      const auto read = path();
      if (!read) return read.error();
      return Json(read->string());
    }
    case ValueType::text: break;
  }
  return value;
}

}  // namespace keelson::app
