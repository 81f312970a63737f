#pragma once
#include <keelson/detail/cursor.hpp>
#include <keelson/detail/describe_check.hpp>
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

/// Which plain members are written although they are zero, false or empty.
enum class Zeros : std::uint8_t { none, numbers_and_bools, all };

[[nodiscard]] Error mismatch(std::string_view expected, const Json& found);
/// Unlike `mismatch`, it quotes a string: an enumerator's name is no secret.
[[nodiscard]] Error unknown_enumerator(std::string_view expected, const Json& found);
[[nodiscard]] Error within_member(Error error, std::string_view name);
[[nodiscard]] Error within_element(Error error, std::size_t index);
[[nodiscard]] std::string camel_case(std::string_view member);
[[nodiscard]] bool is_empty_value(const Json& value);
/// Whether `json` is an empty value of a sort that `zeros` asks for.
[[nodiscard]] bool is_wanted_zero(const Json& json, Zeros zeros);
[[nodiscard]] Result<void> parse_and_decode(std::string_view text, void* out,
                                            Result<void> (*decode)(const Json&, void*));

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T, class Member>
const std::string& json_name() {
  static const std::string name = [] {
    if constexpr (requires { T::json_names; }) {
      for (const JsonName& special : T::json_names) {
        if (special.member == Member::name) return std::string{special.json};
      }
    }
    return camel_case(Member::name);
  }();
  return name;
}

/// True of a struct whose members the server never defaults, so that none need be written empty.
template <class T>
inline constexpr bool zero_means_absent = false;

template <class T>
Json write_value(const T& value, Zeros zeros) {
  using Write = Json (*)(const T&, Zeros);
  if constexpr (requires { Write{&Codec<T>::write}; }) {
    return Codec<T>::write(value, zeros);
  } else {
    return Codec<T>::encode(value);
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
    out = T{};
    auto decoded = Codec<T>::decode(json, *out);
    if (!decoded && !json.is_structured()) out.reset();
    return decoded;
  }
  static bool read(detail::Cursor& cursor, std::optional<T>& out) {
    out.reset();
    if (cursor.null()) return true;
    out = T{};
    return detail::read_value(cursor, *out);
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

template <class T, class Member>
using MemberType = std::remove_cvref_t<decltype(std::declval<T&>().*Member::pointer)>;

template <class T, class Member>
bool read_member(Cursor& cursor, void* object) {
  return read_value(cursor, static_cast<T*>(object)->*Member::pointer);
}

template <class T, template <class...> class List, class... Member>
std::array<MemberReader, sizeof...(Member)> member_readers(List<Member...> /*members*/) {
  return {MemberReader{json_name<T, Member>(), read_member<T, Member>}...};
}

template <class T, class Member>
bool is_written(const T& object, const Json& json, Zeros zeros) {
  using Type = MemberType<T, Member>;
  if constexpr (is_optional<Type> || std::same_as<Type, Json>) {
    return !json.is_null();
  } else {
    static const bool unset_by_default = [] {
      const T blank{};
      return is_unset(blank.*Member::pointer, to_json(blank.*Member::pointer));
    }();
    if (!unset_by_default || !is_unset(object.*Member::pointer, json)) return true;
    return !(Described<Type> && json.is_object()) && is_wanted_zero(json, zeros);
  }
}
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
  boost::mp11::mp_for_each<detail::Members<T>>([&]<class Member>(Member) {
    Json json = detail::write_value(value.*Member::pointer, zeros);
    if (detail::is_written<T, Member>(value, json, zeros))
      object.emplace(detail::json_name<T, Member>(), std::move(json));
  });
  detail::add_required(value, object);
  return object;
}

template <detail::Described T>
Result<void> Codec<T>::decode(const Json& json, T& out) {
  detail::check_description<T>();
  if (!json.is_object()) return detail::mismatch("an object", json);
  Result<void> outcome;
  boost::mp11::mp_for_each<detail::Members<T>>([&]<class Member>(Member) {
    const std::string& name = detail::json_name<T, Member>();
    const Json* found = json.get_object().if_contains(name);
    if (found == nullptr || found->is_null()) return;
    auto decoded = Codec<detail::MemberType<T, Member>>::decode(*found, out.*Member::pointer);
    if (!decoded && outcome) outcome = detail::within_member(decoded.error(), name);
  });
  return outcome;
}

template <detail::Described T>
bool Codec<T>::read(detail::Cursor& cursor, T& out) {
  static const auto readers = detail::member_readers<T>(detail::Members<T>{});
  return cursor.members(readers, &out);
}

}  // namespace keelson
