#pragma once
#include <keelson/api/values.hpp>
#include <keelson/condition.hpp>
#include <keelson/selector.hpp>

#include <limits>
#include <typeinfo>

/// \file
/// A type's structure as data, for code that is compiled once: schemas and strategic merges. A
/// built-in struct is only named, since the field table has it.

namespace keelson::detail {

template <>
inline constexpr const char* api_message<ObjectMeta> = "meta.v1.ObjectMeta";
template <>
inline constexpr const char* api_message<OwnerReference> = "meta.v1.OwnerReference";
template <>
inline constexpr const char* api_message<LabelSelector> = "meta.v1.LabelSelector";
template <>
inline constexpr const char* api_message<SelectorRequirement> = "meta.v1.LabelSelectorRequirement";

struct Shape;
/// A function, since a struct may hold itself.
using ShapeOf = const Shape& (*)();

/// A member, by the struct that declares it and its name in C++.
struct MemberId {
  const std::type_info* owner = nullptr;
  std::string_view name;  ///< Empty if its BOOST_DESCRIBE_STRUCT leaves it out.

  bool operator==(const MemberId& other) const {
    return *owner == *other.owner && name == other.name;
  }
};

struct ShapeMember {
  MemberId id;
  ShapeOf shape = nullptr;
  bool optional = false;
  const char* owner_message = nullptr;  ///< Set if it is inherited from a built-in struct.
};

struct Shape {
  enum class Form : std::uint8_t {
    boolean,
    integer,
    number,
    string,
    enumeration,
    bytes,
    time,
    quantity,
    int_or_string,
    any,
    embedded_object,
    condition,
    list,
    map,
    built_in,
    structure,
    own_codec,
  };

  Form form = Form::any;
  const std::type_info* type = nullptr;
  std::int64_t lowest = 0;
  std::uint64_t highest = 0;
  ShapeOf element = nullptr;
  const char* message = nullptr;
  /// An enumeration's names, a structure's default value, or the schema that a codec gives.
  Json (*json)() = nullptr;
  std::span<const NamedMember> (*named)() = nullptr;
  std::span<const ShapeMember> members{};  ///< By `NamedMember::row`.
  bool is_kind = false;
};

template <class T>
struct Unwrapped {
  using Type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> : Unwrapped<T> {};
/// `T` without any `std::optional` or `const` around it.
template <class T>
using Bare = Unwrapped<std::remove_cv_t<T>>::Type;

template <class T>
inline constexpr bool is_list = false;
template <class T>
inline constexpr bool is_list<std::vector<T>> = true;
template <class T>
inline constexpr bool is_map = false;
template <class T, class Less>
inline constexpr bool is_map<std::map<std::string, T, Less>> = true;

template <class T>
struct Enumerated {
  using Type = T;
};
template <class Enum>
struct Enumerated<OpenEnum<Enum>> {
  using Type = Enum;
};

template <class Enum>
Json enumerator_names() {
  JsonArray names;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>(
      [&](auto enumerator) { names.emplace_back(enumerator.name); });
  return names;
}
inline Json condition_statuses() { return JsonArray{"True", "False", "Unknown"}; }

template <class T>
Json default_json() {
  return to_json(T{});
}

template <class T>
const Shape& shape_of();

template <class T, template <class...> class List, class... Member>
std::span<const ShapeMember> shape_members(List<Member...> /*described*/) {
  static constexpr std::array<ShapeMember, sizeof...(Member)> members{
      {{{&typeid(OwnerOf<Member>), Member::name},
        shape_of<Bare<TypeOf<Member>>>,
        is_optional<std::remove_cv_t<TypeOf<Member>>>,
        api_message<OwnerOf<Member>>}...}};
  return members;
}

/// The form of a type that needs nothing more said of it.
template <class T>
constexpr Shape::Form simple_form() {
  using enum Shape::Form;
  if (std::same_as<T, bool>) return boolean;
  if (std::same_as<T, double>) return number;
  if (std::same_as<T, std::string>) return string;
  if (std::same_as<T, Bytes>) return bytes;
  if (std::same_as<T, WallTime> || std::same_as<T, MicroTime>) return time;
  if (std::same_as<T, Quantity>) return quantity;
  if (std::same_as<T, IntOrString>) return int_or_string;
  if (std::same_as<T, Json>) return any;
  if (std::same_as<T, Object>) return embedded_object;
  return std::same_as<T, Condition> ? condition : own_codec;
}

template <class T>
Shape make_shape() {
  using Form = Shape::Form;
  using Enum = Enumerated<T>::Type;
  Shape shape{.form = simple_form<T>(), .type = &typeid(T)};
  if constexpr (simple_form<T>() != Form::own_codec) {
    return shape;
  } else if constexpr (requires { Json(Codec<T>::schema()); }) {
    shape.json = [] { return Json(Codec<T>::schema()); };
  } else if constexpr (std::integral<T>) {
    shape.form = Form::integer;
    shape.lowest =
        std::is_signed_v<T> ? -static_cast<std::int64_t>(std::numeric_limits<T>::max()) - 1 : 0;
    shape.highest = std::numeric_limits<T>::max();
  } else if constexpr (std::same_as<T, ConditionStatus>) {
    shape.form = Form::enumeration;
    shape.json = condition_statuses;
  } else if constexpr (boost::describe::has_describe_enumerators<Enum>::value) {
    shape.form = Form::enumeration;
    shape.json = enumerator_names<Enum>;
  } else if constexpr (is_list<T>) {
    shape.form = Form::list;
    shape.element = shape_of<Bare<typename T::value_type>>;
  } else if constexpr (is_map<T>) {
    shape.form = Form::map;
    shape.element = shape_of<Bare<typename T::mapped_type>>;
  } else if constexpr (api_message<T> != nullptr) {
    shape.form = Form::built_in;
    shape.message = api_message<T>;
  } else if constexpr (Described<T> && requires { &Codec<T>::write; }) {
    shape.form = Form::structure;
    shape.json = default_json<T>;
    shape.named = MemberTables<T>::named;
    shape.members = shape_members<T>(Members<T>{});
    shape.is_kind = Typed<T>;
  }
  return shape;
}

template <class T>
const Shape& shape_of() {
  static const Shape shape = make_shape<T>();
  return shape;
}

template <class Held, class Owner>
MemberId id_of(Held Owner::* member) {
  static_assert(Described<Owner>, "this member's struct has no BOOST_DESCRIBE_STRUCT");
  MemberId id{&typeid(Owner), {}};
  boost::mp11::mp_for_each<Members<Owner>>([&](auto described) {
    if constexpr (std::same_as<decltype(described.pointer), Held Owner::* const>) {
      if (described.pointer == member) id.name = described.name;
    }
  });
  return id;
}

}  // namespace keelson::detail
