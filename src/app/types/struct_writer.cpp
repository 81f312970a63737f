#include "app/types/struct_writer.hpp"

#include <keelson/codec.hpp>
#include <keelson/text.hpp>
#include "app/cli/words.hpp"
#include "app/types/identifiers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

namespace keelson::app::types {
namespace {

/// Boost.Describe takes a few more than this in one list.
constexpr std::size_t most_described = 50;
constexpr const char* any_json = "keelson::Json";

bool is_set(const Json& schema, std::string_view pointer) {
  const Json* value = find_at(schema, pointer);
  return value != nullptr && *value == true;
}

std::vector<std::string> strings_at(const Json& schema, std::string_view pointer) {
  const Json* list = find_at(schema, pointer);
  const auto strings = from_json<std::vector<std::string>>(list != nullptr ? *list : Json());
  return strings ? *strings : std::vector<std::string>{};
}

const JsonObject& properties_of(const Json& schema) {
  static const JsonObject none;
  const Json* properties = find_at(schema, "/properties");
  return properties != nullptr && properties->is_object() ? properties->get_object() : none;
}

/// Whether it is `metav1.Condition`, which `keelson::Condition` writes back as it was read.
bool is_condition(const Json& schema) {
  const std::set<std::string> names{
      "lastTransitionTime", "message", "observedGeneration", "reason", "status", "type"};
  const JsonObject& properties = properties_of(schema);
  return properties.size() == names.size() &&
         strings_at(schema, "/required").size() == names.size() - 1 &&
         strings_at(schema, "/properties/status/enum") ==
             std::vector<std::string>{"True", "False", "Unknown"} &&
         std::ranges::all_of(names, [&](const auto& name) { return properties.contains(name); });
}

/// A plain member that is zero, false or empty is not written, so only one that the schema keeps
/// from being so can do without a `std::optional`.
bool is_never_empty(const Json& schema) {
  return integer_at(schema, "/minLength") > 0 || integer_at(schema, "/minItems") > 0 ||
         integer_at(schema, "/minProperties") > 0 || integer_at(schema, "/minimum") > 0 ||
         !strings_at(schema, "/required").empty();
}

std::string singular(std::string word) {
  if (word.ends_with("ies")) return word.replace(word.size() - 3, 3, "y");
  if (word.ends_with("sses")) return word.erase(word.size() - 2);
  const bool plural = word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us");
  return plural ? word.erase(word.size() - 1) : word;
}

/// What a new type is to be called: `kind` and `own`, or if that is taken, with `holder` between.
struct Naming {
  std::string kind;
  std::string holder;
  std::string own;
  bool reserved = false;  ///< It is directly in the kind, and has first call on its name.
};

struct Member {
  std::string name;
  std::string json;
  std::string declaration;  ///< With its comment.
};

class StructWriter {
 public:
  std::string write(const std::vector<KindSchema>& kinds) && {
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const KindSchema& kind : kinds) {
      const std::string name = capitalised(kind.kind.name);
      names.push_back(unique_name(is_identifier(name) ? name : "Kind" + name, taken_));
    }
    for (std::size_t index = 0; index < kinds.size(); ++index)
      write_kind(kinds[index], names[index]);
    return std::move(text_);
  }

 private:
  void write_kind(const KindSchema& kind, const std::string& name) {
    JsonObject properties = properties_of(kind.schema);
    for (const char* implied : {"apiVersion", "kind", "metadata"}) properties.erase(implied);
    if (kind.schema.is_null() || is_set(kind.schema, "/x-kubernetes-preserve-unknown-fields")) {
      for (const char* usual : {"spec", "status"}) properties.emplace(usual, JsonObject{});
    }
    for (const auto& property : properties) {
      if (taken_.insert(name + capitalised(property.key())).second)
        reserved_.insert(name + capitalised(property.key()));
    }
    std::vector<Member> members{{"metadata", "metadata", "  keelson::ObjectMeta metadata;\n"}};
    std::ranges::move(members_of(properties, kind.schema, {.kind = name, .reserved = true}),
                      std::back_inserter(members));
    const std::string constants = fmt::format(
        "  static constexpr std::string_view api_version = {};\n"
        "  static constexpr std::string_view kind = {};\n"
        "  static constexpr std::string_view plural = {};\n{}",
        string_literal(kind.kind.api_version()), string_literal(kind.kind.name),
        string_literal(kind.plural),
        kind.cluster_scoped ? "  static constexpr bool cluster_scoped = true;\n" : "");
    write_struct(name, members, doc_comment(string_at(kind.schema, "/description"), ""), constants);
  }

  std::vector<Member> members_of(const JsonObject& properties, const Json& holder,
                                 const Naming& naming) {
    std::set<std::string> names{"json_names", "undescribed_members"};
    if (naming.reserved)
      names.insert({"api_version", "kind", "plural", "cluster_scoped", "metadata"});
    const std::vector<std::string> required = strings_at(holder, "/required");
    std::vector<Member> members;
    for (const auto& property : properties) {
      const Json& schema = property.value();
      const std::string json{property.key()};
      std::string type =
          type_of(schema, {naming.kind, naming.own, capitalised(json), naming.reserved});
      const bool plain =
          type == any_json || (std::ranges::count(required, json) > 0 && is_never_empty(schema));
      const bool is_number = type.starts_with("std::int") || type == "double";
      const std::string name = unique_name(member_name(json), names);
      members.push_back(
          {name, json,
           fmt::format("{}  {} {}{};\n", doc_comment(description_of(schema, type), "  "),
                       plain ? type : "std::optional<" + type + '>', name,
                       plain && is_number ? " = 0" : "")});
    }
    return members;
  }

  static std::string description_of(const Json& schema, const std::string& type) {
    std::string text{string_at(schema, "/description")};
    const std::vector<std::string> choices = strings_at(schema, "/enum");
    if (type == "std::string" && !choices.empty()) text += " One of: " + join(choices, ", ") + '.';
    return text;
  }

  std::string type_of(const Json& schema, const Naming& naming) {
    if (is_set(schema, "/x-kubernetes-int-or-string"))
      return string_at(schema, "/pattern").find("KMGTPE") != std::string_view::npos
                 ? "keelson::Quantity"
                 : "keelson::IntOrString";
    if (is_set(schema, "/x-kubernetes-preserve-unknown-fields") ||
        is_set(schema, "/x-kubernetes-embedded-resource"))
      return any_json;
    const std::string_view type = string_at(schema, "/type");
    const std::string_view format = string_at(schema, "/format");
    if (type == "boolean") return "bool";
    if (type == "number") return "double";
    if (type == "integer") return format == "int32" ? "std::int32_t" : "std::int64_t";
    if (type == "string") return format == "byte" ? "keelson::Bytes" : string_type(schema, naming);
    if (const Json* items = find_at(schema, "/items"); type == "array" && items != nullptr)
      return "std::vector<" + element_type(*items, naming) + '>';
    return type == "object" ? object_type(schema, naming) : any_json;
  }

  std::string element_type(const Json& schema, Naming naming) {
    if (is_set(schema, "/nullable")) return any_json;
    if (!naming.reserved) naming.own = singular(std::move(naming.own));
    return type_of(schema, naming);
  }

  std::string string_type(const Json& schema, const Naming& naming) {
    const std::vector<std::string> values = strings_at(schema, "/enum");
    // Any word in capitals may be some header's macro.
    const auto can_be_enumerator = [](const std::string& value) {
      return is_identifier(value) &&
             std::ranges::any_of(value, [](char letter) { return letter >= 'a'; });
    };
    if (values.empty() || values.size() > most_described ||
        !std::ranges::all_of(values, can_be_enumerator) ||
        std::set(values.begin(), values.end()).size() < values.size())
      return "std::string";
    const std::string list = join(values, ", ");
    std::string& name = written_["enum " + list];
    if (name.empty()) {
      name = new_name(naming);
      text_ +=
          fmt::format("\nenum class {0} : std::uint8_t {{ {1} }};\nBOOST_DESCRIBE_ENUM({0}, {1})\n",
                      name, list);
    }
    return "keelson::OpenEnum<" + name + '>';
  }

  std::string object_type(const Json& schema, const Naming& naming) {
    const JsonObject& properties = properties_of(schema);
    if (const Json* values = find_at(schema, "/additionalProperties");
        values != nullptr && *values != false) {
      if (!values->is_object() || !properties.empty()) return any_json;
      const std::string element = element_type(*values, naming);
      return element == "std::string" ? "keelson::StringMap"
                                      : "std::map<std::string, " + element + ", std::less<>>";
    }
    const auto unnameable = [](const auto& property) {
      return property.key().empty() || property.key().find('\0') != std::string_view::npos;
    };
    if (properties.empty() || std::ranges::any_of(properties, unnameable)) return any_json;
    if (is_condition(schema)) return "keelson::Condition";

    const std::vector<Member> members =
        members_of(properties, schema, {naming.kind, naming.holder, naming.own});
    std::string body;
    for (const Member& member : members) body += member.declaration + string_literal(member.json);
    // Definitions repeat whole Pod templates, which are compiled once this way.
    std::string& name = written_[body];
    if (name.empty() || naming.reserved) {
      name = new_name(naming);
      write_struct(name, members, "", "");
    }
    return name;
  }

  std::string new_name(const Naming& naming) {
    std::string shortest = naming.kind + naming.own;
    if (naming.reserved && reserved_.erase(shortest) > 0) return shortest;
    const bool free = !taken_.contains(shortest) && !is_reserved(shortest);
    return unique_name(free ? shortest : naming.kind + naming.holder + naming.own, taken_);
  }

  /// The members that one description cannot list go into a chain of bases.
  void write_struct(const std::string& name, std::span<const Member> members,
                    const std::string& comment, const std::string& constants) {
    std::string base;
    if (members.size() > most_described) {
      base = unique_name(name + "Base", taken_);
      write_struct(base, members.first(members.size() - most_described), "", "");
      members = members.last(most_described);
    }
    std::string body = constants;
    std::vector<std::string> names;
    std::vector<std::string> spellings;
    for (const Member& member : members) {
      body += member.declaration;
      names.push_back(member.name);
      if (detail::camel_case(member.name) != member.json)
        spellings.push_back(
            fmt::format(R"({{"{}", {}}})", member.name, string_literal(member.json)));
    }
    if (!spellings.empty()) {
      body += fmt::format("  static constexpr keelson::JsonNames<{}> json_names{{{{{}}}}};\n",
                          spellings.size(), join(spellings, ", "));
    }
    text_ += fmt::format(
        "\n{0}struct {1}{2} {{\n{3}  bool operator==(const {1}&) const = default;\n}};\n"
        "BOOST_DESCRIBE_STRUCT({1}, ({4}), ({5}))\n",
        comment, name, base.empty() ? "" : " : " + base, body, base, join(names, ", "));
  }

  std::string text_;
  std::set<std::string> taken_;
  std::set<std::string> reserved_;
  std::map<std::string, std::string> written_;  // Each type's name, by its content.
};

}  // namespace

std::string structs_for(const std::vector<KindSchema>& kinds) {
  return StructWriter{}.write(kinds);
}

}  // namespace keelson::app::types
