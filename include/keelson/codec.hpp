#pragma once
#include <keelson/detail/json_cursor.hpp>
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

[[nodiscard]] Error mismatch(std::string_view expected, const Json& found);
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

template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_public |
                                                         boost::describe::mod_inherited>;

template <class T>
Result<void> decode_erased(const Json& json, void* out) {
  return Codec<T>::decode(json, *static_cast<T*>(out));
}

/// Decodes the next value without a tree, if its codec has a `read` that can.
template <class T>
bool read_value(JsonCursor& cursor, T& out) {
  using Read = bool (*)(JsonCursor&, T&);
  if constexpr (requires { Read{&Codec<T>::read}; }) {
    return Codec<T>::read(cursor, out);
  } else {
    return cursor.tree(&out, decode_erased<T>);
  }
}

}  // namespace detail

/// `parse_json` and `from_json` in one step, and faster: compact text needs no tree.
template <class T>
[[nodiscard]] Result<T> from_text(std::string_view text) {
  if constexpr (!std::same_as<T, Json>) {
    detail::JsonCursor cursor{text};
    if (T quick{}; detail::read_value(cursor, quick) && cursor.at_end()) return quick;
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
  static bool read(detail::JsonCursor& cursor, T& out);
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
  static bool read(detail::JsonCursor& cursor, T& out) {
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
    if (!known) return detail::mismatch(names, json);
    return {};
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static Json encode(const std::optional<T>& value) { return value ? to_json(*value) : Json(); }
  static Result<void> decode(const Json& json, std::optional<T>& out) {
    out.reset();
    if (json.is_null()) return {};
    out = T{};
    return Codec<T>::decode(json, *out);
  }
  static bool read(detail::JsonCursor& cursor, std::optional<T>& out) {
    out.reset();
    if (cursor.take("null")) return true;
    out = T{};
    return detail::read_value(cursor, *out);
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static Json encode(const std::vector<T>& values) {
    JsonArray array;
    array.reserve(values.size());
    for (const T& value : values) array.push_back(to_json(value));
    return array;
  }
  static Result<void> decode(const Json& json, std::vector<T>& out) {
    if (!json.is_array()) return detail::mismatch("a list", json);
    out.clear();
    out.reserve(json.get_array().size());
    for (const Json& element : json.get_array()) {
      T value{};
      if (auto decoded = Codec<T>::decode(element, value); !decoded) {
        return detail::within_element(decoded.error(), out.size());
      }
      out.push_back(std::move(value));
    }
    return {};
  }
  static bool read(detail::JsonCursor& cursor, std::vector<T>& out)
    requires(!std::same_as<T, bool>)
  {
    out.clear();
    return cursor.container("[", "]",
                            [&] { return detail::read_value(cursor, out.emplace_back()); });
  }
};

template <class T, class Less>
struct Codec<std::map<std::string, T, Less>> {
  static Json encode(const std::map<std::string, T, Less>& values) {
    JsonObject object;
    for (const auto& [name, value] : values) object.emplace(name, to_json(value));
    return object;
  }
  static Result<void> decode(const Json& json, std::map<std::string, T, Less>& out) {
    if (!json.is_object()) return detail::mismatch("an object", json);
    out.clear();
    for (const auto& member : json.get_object()) {
      T& value = out[std::string{member.key()}];
      if (member.value().is_null()) continue;
      if (auto decoded = Codec<T>::decode(member.value(), value); !decoded) {
        return detail::within_member(decoded.error(), member.key());
      }
    }
    return {};
  }
  static bool read(detail::JsonCursor& cursor, std::map<std::string, T, Less>& out) {
    out.clear();
    return cursor.container("{", "}", [&] {
      std::string_view name;
      if (!cursor.string(name) || !cursor.take(":")) return false;
      const std::size_t before = out.size();
      T& value = out.try_emplace(out.end(), std::string{name})->second;
      return out.size() > before && (cursor.take("null") || detail::read_value(cursor, value));
    });
  }
};

namespace detail {
template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

template <class T, class Member>
using MemberType = std::remove_cvref_t<decltype(std::declval<T&>().*Member::pointer)>;

template <class T, class Member>
bool read_member(JsonCursor& cursor, void* object) {
  return read_value(cursor, static_cast<T*>(object)->*Member::pointer);
}

template <class T, template <class...> class List, class... Member>
std::array<MemberReader, sizeof...(Member)> member_readers(List<Member...> /*members*/) {
  return {MemberReader{json_name<T, Member>(), read_member<T, Member>}...};
}

template <class T, class Member>
bool is_set(const Json& json) {
  if constexpr (is_optional<MemberType<T, Member>> || std::same_as<MemberType<T, Member>, Json>) {
    return !json.is_null();
  } else {
    static const bool empty_by_default = is_empty_value(to_json(T{}.*Member::pointer));
    return !empty_by_default || !is_empty_value(json);
  }
}
}  // namespace detail

/// Its members are defined apart, so that `extern template struct Codec<T>` saves compiling them.
template <detail::Described T>
struct Codec<T> {
  static Json encode(const T& value);
  static Result<void> decode(const Json& json, T& out);
  static bool read(detail::JsonCursor& cursor, T& out);
};

template <detail::Described T>
Json Codec<T>::encode(const T& value) {
  JsonObject object;
  if constexpr (Typed<T>) {
    object.emplace("apiVersion", T::api_version);
    object.emplace("kind", T::kind);
  }
  boost::mp11::mp_for_each<detail::Members<T>>([&]<class Member>(Member) {
    Json json = to_json(value.*Member::pointer);
    if (detail::is_set<T, Member>(json))
      object.emplace(detail::json_name<T, Member>(), std::move(json));
  });
  return object;
}

template <detail::Described T>
Result<void> Codec<T>::decode(const Json& json, T& out) {
  if (!json.is_object()) return detail::mismatch("an object", json);
  Result<void> outcome;
  boost::mp11::mp_for_each<detail::Members<T>>([&]<class Member>(Member) {
    const std::string& name = detail::json_name<T, Member>();
    const Json* found = json.get_object().if_contains(name);
    if (!outcome || found == nullptr || found->is_null()) return;
    auto decoded = Codec<detail::MemberType<T, Member>>::decode(*found, out.*Member::pointer);
    if (!decoded) outcome = detail::within_member(decoded.error(), name);
  });
  return outcome;
}

template <detail::Described T>
bool Codec<T>::read(detail::JsonCursor& cursor, T& out) {
  static const auto readers = detail::member_readers<T>(detail::Members<T>{});
  return cursor.members(readers, &out);
}

}  // namespace keelson
