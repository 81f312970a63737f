#include "app/config/toml.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include "app/cli/words.hpp"
#include "app/config/toml_depth.hpp"

namespace keelson::app {
namespace {

/// What no key could hold (a date, `nan`, nesting deeper than a list's or table's items) is null.
Json toml_scalar(const toml::node& node) {
  if (const auto* text = node.as_string()) return Json(text->get());
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* boolean = node.as_boolean()) return boolean->get();
  if (node.is_table()) return JsonObject{};
  if (node.is_array()) return JsonArray{};
  const auto* number = node.as_floating_point();
  return number != nullptr && std::isfinite(number->get()) ? Json(number->get()) : Json();
}

Json toml_value(const toml::node& node) {
  Json value = toml_scalar(node);
  if (const auto* array = node.as_array()) {
    for (const toml::node& item : *array) value.get_array().push_back(toml_scalar(item));
  } else if (const auto* table = node.as_table()) {
    for (const auto& [name, item] : *table)
      value.get_object().emplace(name.str(), toml_scalar(item));
  }
  return value;
}

/// JSON's strings, numbers, booleans and lists are TOML's too, but for a bare DEL.
std::string toml_text(const Json& value) {
  if (!value.is_object()) {
    std::string text;
    for (const char each : to_text(value)) {
      text += each == '\x7f' ? R"(\u007f)" : std::string{each};
    }
    return text;
  }
  std::vector<std::string> members;
  for (const auto& member : value.get_object()) {
    members.push_back(toml_text(Json(member.key())) + " = " + toml_text(member.value()));
  }
  return '{' + join(members, ", ") + '}';
}

struct TomlMember {
  std::string name;
  toml::source_index line = 0;
  const toml::node* node = nullptr;
};

/// toml++ keeps members by name; errors should come in the order of the file.
std::vector<TomlMember> members_by_line(const toml::table& table) {
  std::vector<TomlMember> members;
  for (const auto& [name, node] : table) {
    members.push_back({std::string{name.str()}, node.source().begin.line, &node});
  }
  std::ranges::sort(members, {}, &TomlMember::line);
  return members;
}

class DocumentBuilder {
 public:
  explicit DocumentBuilder(std::filesystem::path file) : file_(std::move(file)) {}

  ConfigDocument build(const toml::table& root) && {
    for (const TomlMember& member : members_by_line(root)) {
      if (member.name != "loops" || !member.node->is_table()) {
        add_table("", member);
        continue;
      }
      for (const TomlMember& loop : members_by_line(*member.node->as_table())) {
        add_table("loops", loop);
      }
    }
    return std::move(document_);
  }

 private:
  void add_table(const std::string& parent, const TomlMember& member) {
    if (!member.node->is_table()) {
      add_setting(parent, member);
      return;
    }
    const std::string table = parent.empty() ? member.name : parent + '.' + member.name;
    document_.tables.push_back({table, origin(member)});
    for (const TomlMember& key : members_by_line(*member.node->as_table())) add_setting(table, key);
  }

  void add_setting(const std::string& table, const TomlMember& member) {
    Setting& setting = document_.settings.emplace_back(Setting{.table = table,
                                                               .name = member.name,
                                                               .origin = origin(member),
                                                               .folder = file_.parent_path()});
    setting.value = toml_value(*member.node);
  }

  [[nodiscard]] std::string origin(const TomlMember& member) const {
    return fmt::format("{}:{}", file_.string(), member.line);
  }

  std::filesystem::path file_;
  ConfigDocument document_;
};

}  // namespace

Result<ConfigDocument> read_config_file(const std::filesystem::path& file) {
  const auto text = read_text_file(file, limits::config_bytes);
  if (!text) return text.error();
  return parse_config(*text, file);
}

Result<ConfigDocument> parse_config(std::string_view text, const std::filesystem::path& file) {
  if (const auto line = first_too_deep_line(text)) {
    return bad_input(fmt::format("nested more than {} levels deep", limits::config_depth))
        .during(fmt::format("{}:{}", file.string(), *line));
  }
  try {
    return DocumentBuilder{file}.build(toml::parse(text));
  } catch (const toml::parse_error& mistake) {
    return bad_input(std::string{mistake.description()})
        .during(fmt::format("{}:{}", file.string(), mistake.source().begin.line));
  }
}

std::string to_toml(const ConfigTables& tables) {
  std::vector<std::string> sections;
  for (const auto& [name, table] : tables) {
    std::string& section = sections.emplace_back(fmt::format("[{}]\n", name));
    for (const auto& key : table) {
      section += fmt::format("{} = {}\n", std::string_view{key.key()}, toml_text(key.value()));
    }
  }
  return join(sections, "\n");
}

std::optional<std::vector<std::string>> parse_toml_strings(std::string_view text) {
  if (first_too_deep_line(text)) return std::nullopt;
  try {
    const toml::table document = toml::parse("list = " + std::string{text});
    auto strings = from_json<std::vector<std::string>>(toml_value(document.at("list")));
    if (!strings) return std::nullopt;
    return std::move(*strings);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

}  // namespace keelson::app
