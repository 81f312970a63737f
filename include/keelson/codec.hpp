#pragma once
#include <keelson/detail/describe_check.hpp>
#include <keelson/detail/members.hpp>
#include <keelson/json.hpp>
#include <keelson/key.hpp>
#include <keelson/time.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/// \file
/// Structs to JSON and back, through Boost.Describe:
///
///     struct Spec { std::string image_name; std::optional<int> replicas; };
///     BOOST_DESCRIBE_STRUCT(Spec, (), (image_name, replicas))
///
/// Names: `image_name` is "imageName" in JSON, and a trailing underscore is dropped. Any other
/// spelling is listed in the struct: `static constexpr JsonNames<1> json_names{{{"pod_ip",
/// "podIP"}}};`. A described enum is its enumerator's name.
///
/// Reading passes over unknown members, and null counts as absent.
///
/// Writing leaves out unset members: an empty optional, and a plain member that is zero, false or
/// empty both here and in a default-constructed struct. So use `std::optional` wherever zero must
/// be told from absent. A plain enum is always written.
///
/// A member of an aggregate that its description leaves out draws a compiler warning. If that is
/// meant, say how many: `static constexpr std::size_t undescribed_members = 1;`. Defining
/// `KEELSON_DESCRIBE_CHECK` as 2 makes it an error, and as 0 turns it off.

namespace keelson {

struct JsonName {
  std::string_view member;
  std::string_view json;
};
template <std::size_t N>
using JsonNames = std::array<JsonName, N>;

/// Binary data, which is base64 in JSON: a Secret's values, a certificate request.
struct Bytes {
  std::string value;
  bool operator==(const Bytes&) const = default;
};

/// A timestamp that is written with six fractional digits.
struct MicroTime {
  WallTime value;
  bool operator==(const MicroTime&) const = default;
};

/// Specialise this to give a type of your own a JSON form. `decode` reports a mismatch with
/// `Errc::malformed`; the path to the member is added for it.
///
///     static Json encode(const T& value);
///     static Result<void> decode(const Json& json, T& out);
///     static Json schema();  // Only for a `Crd`: its OpenAPI schema, such as {"type": "string"}.
template <class T>
struct Codec;

template <class T>
[[nodiscard]] Json to_json(const T& value) {
  return Codec<T>::encode(value);
}

/// Errors: `malformed`, naming the member: ".spec.replicas: expected an integer, found a string".
template <class T>
[[nodiscard]] Result<T> from_json(const Json& json) {
  T out{};
  if (auto decoded = Codec<T>::decode(json, out); !decoded) return decoded.error();
  return out;
}

namespace detail {

[[nodiscard]] Error mismatch(std::string_view expected, const Json& found);
/// Unlike `mismatch`, it quotes a string: an enumerator's name is no secret.
[[nodiscard]] Error unknown_enumerator(std::string_view expected, const Json& found);
[[nodiscard]] Error within_member(Error error, std::string_view name);
[[nodiscard]] Error within_element(Error error, std::size_t index);
[[nodiscard]] std::string camel_case(std::string_view member);
[[nodiscard]] bool is_empty_value(const Json& value);
[[nodiscard]] Result<void> parse_and_decode(std::string_view text, void* out,
                                            Result<void> (*decode)(const Json&, void*));

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

/// True of a struct whose members the server never defaults, so that none need be written empty.
template <class T>
inline constexpr bool zero_means_absent = false;

/// A built-in struct's name in the field table, such as "core.v1.PodSpec".
template <class T>
inline constexpr const char* api_message = nullptr;

template <class T>
Json write_value(const T& value, Zeros zeros) {
  using Write = Json (*)(const T&, Zeros);
  if constexpr (requires { Write{&Codec<T>::write}; }) {
    return Codec<T>::write(value, zeros);
  } else if constexpr (requires { sizeof(Codec<T>); }) {
    return Codec<T>::encode(value);
  } else {
    static_assert(!std::same_as<T, T>,
                  "this type has no JSON form: give a struct BOOST_DESCRIBE_STRUCT, an enum "
                  "BOOST_DESCRIBE_ENUM, and any other type a keelson::Codec");
    return {};
  }
}

/// Whether a plain member that holds `value`, whose JSON is `json`, says nothing. A type whose
/// default value has JSON that is not empty specialises this.
template <class T>
bool is_unset(const T& /*value*/, const Json& json) {
  if constexpr (Typed<T>) {
    if (json.is_object() && json.get_object().contains("kind"))
      return json.get_object().size() <= 2;
  }
  return is_empty_value(json);
}

/// A struct whose schema requires members even when they are empty specialises this to add them.
template <class T>
void add_required(const T& /*value*/, JsonObject& /*written*/) {}

template <class T>
Result<void> decode_erased(const Json& json, void* out) {
  return Codec<T>::decode(json, *static_cast<T*>(out));
}

/// Decodes the next value without a tree, if its codec has a `read` that can.
template <class T>
bool read_value(Cursor& cursor, T& out) {
  using Read = bool (*)(Cursor&, T&);
  if constexpr (requires { Read{&Codec<T>::read}; }) {
    return Codec<T>::read(cursor, out);
  } else {
    return cursor.tree(&out, decode_erased<T>);
  }
}

template <class T>
bool read_erased(Cursor& cursor, void* out) {
  return read_value(cursor, *static_cast<T*>(out));
}

}  // namespace detail

/// `parse_json` and `from_json` in one step, and faster: compact text needs no tree.
template <class T>
[[nodiscard]] Result<T> from_text(std::string_view text) {
  if constexpr (!std::same_as<T, Json>) {
    if (T quick{}; detail::read_json_text(text, &quick, detail::read_erased<T>)) return quick;
  }
  T out{};
  auto decoded = detail::parse_and_decode(text, &out, detail::decode_erased<T>);
  if (!decoded) return decoded.error();
  return out;
}

namespace detail {
template <class T>
concept BuiltInCodec =
    std::same_as<T, bool> || std::same_as<T, double> || std::same_as<T, std::string> ||
    std::same_as<T, Json> || std::same_as<T, Bytes> || std::same_as<T, WallTime> ||
    std::same_as<T, MicroTime>;
}  // namespace detail

template <detail::BuiltInCodec T>
struct Codec<T> {
  static Json encode(const T& value);
  static Result<void> decode(const Json& json, T& out);
  static bool read(detail::Cursor& cursor, T& out);
};

template <std::integral T>
  requires(!detail::BuiltInCodec<T>)
struct Codec<T> {
  static Json encode(T value) { return value; }
  static Result<void> decode(const Json& json, T& out) {
    boost::system::error_code failure;
    const T number = json.to_number<T>(failure);
    if (failure) return detail::mismatch("an integer in range", json);
    out = number;
    return {};
  }
  static bool read(detail::Cursor& cursor, T& out) {
    std::int64_t number = 0;
    if (!cursor.integer(number)) return false;
    out = static_cast<T>(number);
    return static_cast<std::int64_t>(out) == number && (number >= 0 || std::is_signed_v<T>);
  }
};

template <class T>
  requires boost::describe::has_describe_enumerators<T>::value
struct Codec<T> {
  static Json encode(T value) {
    Json json;
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>([&](auto enumerator) {
      if (enumerator.value == value) json = enumerator.name;
    });
    return json;
  }
  static Result<void> decode(const Json& json, T& out) {
    bool known = false;
    std::string names;
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>([&](auto enumerator) {
      names.append(names.empty() ? "one of " : ", ").append(enumerator.name);
      if (json.is_string() && json.get_string() == enumerator.name) {
        out = enumerator.value;
        known = true;
      }
    });
    if (!known) return detail::unknown_enumerator(names, json);
    return {};
  }
};

/// A member that holds a described enum, or a value that the enum lacks, such as one that a newer
/// client stored. Either is written back as it was read. It starts unset, and is then left out.
///
///     OpenEnum<Tier> tier;
///     if (spec.tier == Tier::gold) ...
template <class Enum>
class OpenEnum {
 public:
  OpenEnum() = default;
  explicit(false) OpenEnum(Enum value) : text_(string_at(to_json(value), "")) {}

  /// Empty if it is unset, or none of the enumerators.
  [[nodiscard]] std::optional<Enum> known() const {
    const auto value = from_json<Enum>(Json(text_));
    return value ? std::optional{*value} : std::nullopt;
  }
  /// As the object spells it. Empty if it is unset.
  [[nodiscard]] const std::string& text() const { return text_; }
  bool operator==(const OpenEnum&) const = default;

 private:
  friend struct Codec<OpenEnum>;
  std::string text_;
};

template <class Enum>
struct Codec<OpenEnum<Enum>> {
  static Json encode(const OpenEnum<Enum>& value) { return Json(value.text_); }
  static Result<void> decode(const Json& json, OpenEnum<Enum>& out) {
    return Codec<std::string>::decode(json, out.text_);
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static Json encode(const std::optional<T>& value) { return write(value, detail::Zeros::none); }
  static Json write(const std::optional<T>& value, detail::Zeros zeros) {
    return value ? detail::write_value(*value, zeros) : Json();
  }
  static Result<void> decode(const Json& json, std::optional<T>& out) {
    out.reset();
    if (json.is_null()) return {};
    auto decoded = Codec<T>::decode(json, engage(out));
    if (!decoded && !json.is_structured()) out.reset();
    return decoded;
  }
  static bool read(detail::Cursor& cursor, std::optional<T>& out) {
    out.reset();
    if (cursor.null()) return true;
    return detail::read_value(cursor, engage(out));
  }

 private:
  static T& engage(std::optional<T>& out) {
    // Clang can take a nested struct with default member initialisers for one with no constructor.
    if constexpr (std::is_default_constructible_v<T>) {
      return out.emplace();
    } else {
      return out.emplace(T{});
    }
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static Json encode(const std::vector<T>& values) { return write(values, detail::Zeros::none); }
  static Json write(const std::vector<T>& values, detail::Zeros zeros) {
    JsonArray array;
    array.reserve(values.size());
    for (const T& value : values) array.push_back(detail::write_value(value, zeros));
    return array;
  }
  static Result<void> decode(const Json& json, std::vector<T>& out) {
    if (!json.is_array()) return detail::mismatch("a list", json);
    out.clear();
    out.reserve(json.get_array().size());
    Result<void> outcome;
    for (const Json& element : json.get_array()) {
      T value{};
      if (auto decoded = Codec<T>::decode(element, value); !decoded && outcome) {
        outcome = detail::within_element(decoded.error(), out.size());
      }
      out.push_back(std::move(value));
    }
    return outcome;
  }
  static bool read(detail::Cursor& cursor, std::vector<T>& out)
    requires(!std::same_as<T, bool>)
  {
    out.clear();
    out.reserve(cursor.size_hint());
    return cursor.elements(&out, [](detail::Cursor& element, void* list) {
      return detail::read_value(element, static_cast<std::vector<T>*>(list)->emplace_back());
    });
  }
};

template <class T, class Less>
struct Codec<std::map<std::string, T, Less>> {
  static Json encode(const std::map<std::string, T, Less>& values) {
    return write(values, detail::Zeros::none);
  }
  static Json write(const std::map<std::string, T, Less>& values, detail::Zeros zeros) {
    JsonObject object;
    for (const auto& [name, value] : values)
      object.emplace(name, detail::write_value(value, zeros));
    return object;
  }
  static Result<void> decode(const Json& json, std::map<std::string, T, Less>& out) {
    if (!json.is_object()) return detail::mismatch("an object", json);
    out.clear();
    Result<void> outcome;
    for (const auto& member : json.get_object()) {
      T& value = out[std::string{member.key()}];
      if (member.value().is_null()) continue;
      if (auto decoded = Codec<T>::decode(member.value(), value); !decoded && outcome) {
        outcome = detail::within_member(decoded.error(), member.key());
      }
    }
    return outcome;
  }
  static bool read(detail::Cursor& cursor, std::map<std::string, T, Less>& out) {
    out.clear();
    return cursor.entries(&out, [](detail::Cursor& entry, std::string_view name, void* erased) {
      auto& map = *static_cast<std::map<std::string, T, Less>*>(erased);
      const std::size_t before = map.size();
      T& value = map.try_emplace(map.end(), std::string{name})->second;
      return map.size() > before && (entry.null() || detail::read_value(entry, value));
    });
  }
};

namespace detail {
template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

template <class T>
std::string_view listed_name([[maybe_unused]] std::string_view member) {
  if constexpr (requires { T::json_names; }) {
    for (const JsonName& special : T::json_names) {
      if (special.member == member) return special.json;
    }
  }
  return {};
}

template <class T, auto Pointer>
void* address_of(void* object) {
  const void* member = __builtin_addressof(static_cast<T*>(object)->*Pointer);
  return const_cast<void*>(member);  // NOLINT(*-const-cast): no const member gets a decoder.
}

template <class T>
Json write_erased(const void* value, Zeros zeros) {
  return write_value(*static_cast<const T*>(value), zeros);
}

template <class T>
bool is_unset_erased(const void* value, const Json& json) {
  return is_unset(*static_cast<const T*>(value), json);
}

template <class T>
constexpr ValueWriter writer_of() {
  if constexpr (is_optional<T> || std::same_as<T, Json>) {
    return {write_erased<T>, nullptr, false};
  } else {
    return {write_erased<T>, is_unset_erased<T>, Described<T>};
  }
}

template <class Pointer>
struct MemberPointer;
template <class Held, class Holder>
struct MemberPointer<Held Holder::* const> {
  using Type = Held;
  using Owner = Holder;
};
template <class Member>
using TypeOf = MemberPointer<decltype(Member::pointer)>::Type;
template <class Member>
using OwnerOf = MemberPointer<decltype(Member::pointer)>::Owner;

/// Each table is compiled only if it is used, so a struct that is only written needs no decoders.
template <class T, class List = Members<T>>
struct MemberTables;
template <class T, template <class...> class List, class... Member>
struct MemberTables<T, List<Member...>> {
  template <class Row>
  using Table = std::array<Row, sizeof...(Member)>;

  static std::span<const NamedMember> named() {
    static constexpr Table<DeclaredMember> declared{
        {{Member::name, address_of<T, Member::pointer>, listed_name<OwnerOf<Member>>,
          !std::same_as<OwnerOf<Member>, T>}...}};
    static const std::vector<NamedMember> members = name_members(declared, listed_name<T>);
    return members;
  }
  static std::span<const MemberReader> readers() {
    static constexpr Table<ValueReader> each{read_erased<TypeOf<Member>>...};
    static const std::vector<MemberReader> joined = member_readers(named(), each);
    return joined;
  }
  static Result<void> decode(const Json& json, T& out) {
    static constexpr Table<TreeDecoder> each{decode_erased<TypeOf<Member>>...};
    return decode_members(named(), each, json, &out);
  }
  static StructWriter writer() {
    static constexpr Table<ValueWriter> each{writer_of<std::remove_cv_t<TypeOf<Member>>>()...};
    if constexpr (requires { T{}; }) {
      const T blank{};
      return {named(), each, &blank};
    } else {
      return {named(), each, nullptr};
    }
  }
};
}  // namespace detail

/// Its members are defined apart, so that `extern template struct Codec<T>` saves compiling them.
/// `decode` gives the first error, and still reads every member that it can.
template <detail::Described T>
struct Codec<T> {
  static Json encode(const T& value) { return write(value, detail::Zeros::none); }
  static Json write(const T& value, detail::Zeros zeros);
  static Result<void> decode(const Json& json, T& out);
  static bool read(detail::Cursor& cursor, T& out);
};

template <detail::Described T>
Json Codec<T>::write(const T& value, detail::Zeros zeros) {
  detail::check_description<T>();
  if constexpr (detail::zero_means_absent<T>) zeros = detail::Zeros::none;
  JsonObject object;
  if constexpr (Typed<T>) {
    object.emplace("apiVersion", T::api_version);
    object.emplace("kind", T::kind);
  }
  static const detail::StructWriter writer = detail::MemberTables<T>::writer();
  writer.write(&value, zeros, object);
  detail::add_required(value, object);
  return object;
}

template <detail::Described T>
Result<void> Codec<T>::decode(const Json& json, T& out) {
  detail::check_description<T>();
  return detail::MemberTables<T>::decode(json, out);
}

template <detail::Described T>
bool Codec<T>::read(detail::Cursor& cursor, T& out) {
  return cursor.members(detail::MemberTables<T>::readers(), &out);
}

}  // namespace keelson
