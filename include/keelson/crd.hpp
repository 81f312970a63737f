#pragma once
#include <keelson/detail/crd_plan.hpp>

/// \file
/// A CustomResourceDefinition from a struct. The members' types give the schema, and their
/// initialisers the defaults; a `Crd` adds the rest:
///
///     Crd<Bucket> crd{"A place to keep files."};
///     crd.member(&BucketSpec::region, "Where it is.").required().immutable();
///     crd.member(&BucketSpec::copies).minimum(1).maximum(5);
///     crd.column("Region", &BucketSpec::region).condition_column("Ready");
///
/// The struct may state `plural` and `cluster_scoped`: see rbac.hpp.

namespace keelson {

/// Says more of a member that holds a `T`. It is of use for as long as its `Crd` lives.
template <class T>
class Schema {
  using Value = detail::Bare<T>;
  static constexpr bool is_number = std::is_arithmetic_v<Value> && !std::same_as<Value, bool>;
  static constexpr bool is_text = std::same_as<Value, std::string>;
  static constexpr bool is_list = detail::is_list<Value>;
  static constexpr bool is_map = detail::is_map<Value>;
  using Number = std::conditional_t<is_number, Value, double>;

 public:
  explicit Schema(detail::SchemaNotes& notes) : notes_(&notes) {}

  Schema& required() {
    notes_->required = true;
    return *this;
  }
  /// For a `std::optional`. Any other member's default is its initialiser.
  Schema& default_value(const Value& value) {
    static_assert(
        detail::is_optional<T>,
        "default_value() is for a std::optional: give this member an initialiser instead, "
        "as in `int replicas = 3;`, or a zero that is left out would read as the default");
    return keyword("default", to_json(value));
  }
  Schema& one_of(const std::vector<Value>& values) {
    static_assert(is_number || is_text, "one_of() is for a number or a string");
    return keyword("enum", to_json(values));
  }

  Schema& minimum(Number lowest) {
    static_assert(is_number, "minimum() is for a number: see min_length(), min_items() and rule()");
    return keyword("minimum", lowest);
  }
  Schema& maximum(Number highest) {
    static_assert(is_number, "maximum() is for a number: see max_length(), max_items() and rule()");
    return keyword("maximum", highest);
  }

  Schema& min_length(std::size_t characters) {
    static_assert(is_text, "min_length() is for a string: see minimum() and min_items()");
    return keyword("minLength", characters);
  }
  Schema& max_length(std::size_t characters) {
    static_assert(is_text, "max_length() is for a string: see maximum() and max_items()");
    return keyword("maxLength", characters);
  }
  /// In RE2's syntax. It matches anywhere unless it is anchored.
  Schema& pattern(std::string_view expression) {
    static_assert(is_text,
                  "pattern() is for a string: for a list's strings, call elements() first");
    return keyword("pattern", Json(expression));
  }
  /// Such as "hostname", "uri", "cidr" or "duration".
  Schema& format(std::string_view name) {
    static_assert(is_text, "format() is for a string");
    return keyword("format", Json(name));
  }

  Schema& min_items(std::size_t count) {
    static_assert(is_list || is_map, "min_items() is for a list or a map");
    return keyword(is_list ? "minItems" : "minProperties", count);
  }
  Schema& max_items(std::size_t count) {
    static_assert(is_list || is_map, "max_items() is for a list or a map");
    return keyword(is_list ? "maxItems" : "maxProperties", count);
  }
  /// The members that tell a list's elements apart, so that each may have its own manager. One that
  /// has no default becomes required. `Conditions` have `type` already.
  template <class... Key, class... Element>
  Schema& list_keys(Key Element::*... keys) {
    static_assert(is_list && sizeof...(keys) > 0, "list_keys() is for a list of structs");
    static_assert((std::is_base_of_v<Element, detail::Bare<typename Value::value_type>> && ...),
                  "list_keys() takes members of the list's elements");
    notes_->list_keys = {detail::id_of(keys)...};
    return *this;
  }
  /// A list of numbers or strings with no repeats, each of which may have its own manager.
  Schema& list_set() {
    static_assert(is_list, "list_set() is for a list");
    return keyword("x-kubernetes-list-type", "set");
  }
  /// Each element of a list, or each value of a map.
  [[nodiscard]] auto elements() {
    static_assert(is_list || is_map, "elements() is for a list or a map");
    if constexpr (is_map) {
      return Schema<typename Value::mapped_type>{notes_->of_elements()};
    } else {
      return Schema<typename Value::value_type>{notes_->of_elements()};
    }
  }

  /// A CEL expression over `self` and `oldSelf`, with members under their JSON names. The API
  /// server compiles it when the definition is applied.
  Schema& rule(std::string expression, std::string message) {
    notes_->add_rule(std::move(expression), std::move(message));
    return *this;
  }
  /// Once set, it can be neither changed nor removed from its struct.
  Schema& immutable() {
    notes_->immutable = true;
    return *this;
  }

  /// Any other keyword, as OpenAPI spells it: "multipleOf", "x-kubernetes-map-type".
  Schema& keyword(std::string_view name, Json value) {
    notes_->keywords[name] = std::move(value);
    return *this;
  }

 private:
  detail::SchemaNotes* notes_;
};

/// A `Crd` of whatever type. It is a cheap shared handle, which any thread may read.
class AnyCrd {
 public:
  /// The CustomResourceDefinition. If it `converts`, its webhook is still to be set.
  /// Errors: `bad_input`, naming the kind and the member.
  [[nodiscard]] Result<Json> manifest() const;
  /// Each version as the cluster will serve it, the stored one first.
  [[nodiscard]] std::vector<Resource> resources() const;

  /// Whether its versions need a conversion webhook.
  [[nodiscard]] bool converts() const;
  /// Errors: `malformed`; `bad_input` for a version that it lacks; those of its conversions.
  [[nodiscard]] Result<Json> convert(const Json& object, std::string_view api_version) const;

 protected:
  AnyCrd(Resource stated, const detail::Shape& shape, const std::string& description);
  [[nodiscard]] detail::CrdPlan& plan() const { return *plan_; }
  void add_version(const AnyCrd& other, detail::Converter to_stored, detail::Converter from_stored);

 private:
  std::shared_ptr<detail::CrdPlan> plan_;
};

/// Shown by `kubectl get`, or only with `-o wide`.
enum class ColumnWidth : std::uint8_t { always, wide };

/// Describes the kind `T`, in the version that the cluster is to store. A member named `status` is
/// its status subresource.
template <class T>
class Crd : public AnyCrd {
  static_assert(Typed<T>,
                "a kind needs `static constexpr std::string_view api_version = \"example.com/v1\", "
                "kind = \"Thing\";` and a member `ObjectMeta metadata`");
  static_assert(detail::Described<T>, "this kind has no BOOST_DESCRIBE_STRUCT");

 public:
  explicit Crd(const std::string& description = {})
      : AnyCrd(detail::stated_resource<T>(), detail::shape_of<T>(), description) {}

  /// A member of `T` or of any struct within it, wherever that struct stands. Those of built-in
  /// structs cannot be changed: give the member that holds one a `rule`.
  template <class Held, class Owner>
  Schema<std::remove_cv_t<Held>> member(Held Owner::* which, const std::string& description = {}) {
    return Schema<std::remove_cv_t<Held>>{plan().notes_on(detail::id_of(which), description)};
  }
  /// `T` or a struct within it, wherever it stands: for a rule over several members.
  template <detail::Described Struct>
  Schema<Struct> type(const std::string& description = {}) {
    return Schema<Struct>{plan().notes_on(typeid(Struct), description)};
  }

  Crd& short_names(std::vector<std::string> names) {
    plan().resource.short_names = std::move(names);
    return *this;
  }
  /// Such as "all", for `kubectl get all`.
  Crd& categories(std::vector<std::string> names) {
    plan().categories = std::move(names);
    return *this;
  }
  Crd& annotations(Annotations on_definition) {
    plan().annotations = std::move(on_definition);
    return *this;
  }
  /// `status` is then written with the rest of the object.
  Crd& without_status_subresource() {
    plan().status_subresource = false;
    return *this;
  }

  /// \name These take a member that has one place in the object, outside any list or map.
  /// @{

  /// For `kubectl scale` and autoscalers. `selector` holds a label selector as text.
  template <class Wanted, class Spec, class Present, class Status>
  Crd& scale(Wanted Spec::* wanted, Present Status::* present) {
    static_assert(std::integral<detail::Bare<Wanted>> && std::integral<detail::Bare<Present>>,
                  "scale() takes two integers: the spec's replicas, and the status's");
    plan().scale = {detail::id_of(wanted), detail::id_of(present), std::nullopt};
    return *this;
  }
  template <class Wanted, class Spec, class Present, class Status, class Text, class Owner>
  Crd& scale(Wanted Spec::* wanted, Present Status::* present, Text Owner::* selector) {
    static_assert(std::same_as<detail::Bare<Text>, std::string>,
                  "scale()'s selector is a string, such as LabelSelector::text() gives");
    scale(wanted, present).plan().scale->selector = detail::id_of(selector);
    return *this;
  }
  /// A column of `kubectl get`. "Age" follows the last.
  template <class Held, class Owner>
  Crd& column(std::string name, Held Owner::* which, ColumnWidth width = ColumnWidth::always) {
    plan().columns.push_back(
        {std::move(name), detail::id_of(which), "", "", width == ColumnWidth::wide});
    return *this;
  }
  /// Lets field selectors name it.
  template <class Held, class Owner>
  Crd& selectable(Held Owner::* which) {
    plan().selectable.push_back(detail::id_of(which));
    return *this;
  }
  /// @}

  /// A column by JSONPath. `type` is "string", "integer", "number", "boolean" or "date".
  Crd& column(std::string name, std::string json_path, std::string type,
              ColumnWidth width = ColumnWidth::always) {
    plan().columns.push_back({std::move(name), std::nullopt, std::move(json_path), std::move(type),
                              width == ColumnWidth::wide});
    return *this;
  }
  /// A column with the status of one of `status.conditions`.
  Crd& condition_column(const std::string& type) {
    return column(type, ".status.conditions[?(@.type==\"" + type + "\")].status", "string");
  }

  /// Those who use this version are shown the warning.
  Crd& deprecated(std::string warning) {
    plan().deprecation = std::move(warning);
    return *this;
  }

  /// Serves another version, through a conversion webhook. Each function takes `(const From&, To&)`
  /// and returns nothing or a `Result<void>`. `To` has the metadata already; of that, only changes
  /// to labels and annotations are kept. They are called from any thread.
  template <class Other, class ToStored, class FromStored>
  Crd& also_serves(const Crd<Other>& other, ToStored to_stored, FromStored from_stored) {
    add_version(other, detail::converter<Other, T>(std::move(to_stored)),
                detail::converter<T, Other>(std::move(from_stored)));
    return *this;
  }
  /// Serves another version that has the same members, with no webhook.
  template <class Other>
  Crd& also_serves(const Crd<Other>& other) {
    add_version(other, nullptr, nullptr);
    return *this;
  }
};

}  // namespace keelson
