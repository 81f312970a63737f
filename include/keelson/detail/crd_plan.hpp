#pragma once
#include <keelson/detail/shape.hpp>
#include <keelson/rbac.hpp>

#include <functional>
#include <list>
#include <memory>

/// \file
/// What a `Crd` has been told. Nothing is checked until its definition is made.

namespace keelson::detail {

/// What has been said of one member, or of each element of one.
struct SchemaNotes {
  JsonObject keywords;  ///< As OpenAPI spells them.
  bool required = false;
  bool immutable = false;
  std::vector<MemberId> list_keys;
  std::shared_ptr<SchemaNotes> elements;

  void add_rule(std::string expression, std::string message);
  [[nodiscard]] SchemaNotes& of_elements();
};

struct ColumnPlan {
  std::string name;
  std::optional<MemberId> member;  ///< If set, it gives the path and the type.
  std::string json_path;
  std::string type;
  bool wide = false;
};

struct ScalePlan {
  MemberId wanted;
  MemberId present;
  std::optional<MemberId> selector;
};

/// Turns an object of one version into another.
using Converter = std::function<Result<Json>(const Json&)>;

struct CrdPlan {
  struct OtherVersion {
    std::shared_ptr<const CrdPlan> plan;
    Converter to_stored;  ///< Both are empty if only the apiVersion differs.
    Converter from_stored;
  };

  Resource resource;
  const Shape* shape = nullptr;
  std::vector<std::string> categories;
  Annotations annotations;
  bool status_subresource = true;
  std::optional<std::string> deprecation;
  std::vector<ColumnPlan> columns;
  std::vector<MemberId> selectable;
  std::optional<ScalePlan> scale;
  std::vector<OtherVersion> others;

  // Lists, since a `Schema` points at an element.
  std::list<std::pair<MemberId, SchemaNotes>> member_notes;
  std::list<std::pair<const std::type_info*, SchemaNotes>> type_notes;

  /// Each makes them if there are none. An empty `description` changes nothing.
  [[nodiscard]] SchemaNotes& notes_on(MemberId member, const std::string& description);
  [[nodiscard]] SchemaNotes& notes_on(const std::type_info& type, const std::string& description);
};

/// `written` holds a struct's JSON, which has lost what `ObjectMeta` does not name. Gives it the
/// metadata of `original`, but for the labels and annotations.
[[nodiscard]] Json with_metadata_of(const Json& original, Json written);

template <class From, class To, class Convert>
Converter converter(Convert convert) {
  static_assert(std::is_invocable_v<const Convert&, const From&, To&> &&
                    !std::is_invocable_v<const Convert&, const From&, const To&>,
                "a conversion takes (const From&, To&): first to the stored version, then from it");
  return [convert = std::move(convert)](const Json& object) -> Result<Json> {
    const auto from = from_json<From>(object);
    if (!from) return from.error();
    To to{};
    to.metadata = from->metadata;
    if constexpr (std::is_void_v<decltype(convert(*from, to))>) {
      convert(*from, to);
    } else if (const Result<void> converted = convert(*from, to); !converted) {
      return converted.error();
    }
    return with_metadata_of(object, to_json(to));
  };
}

}  // namespace keelson::detail
