#pragma once
#include <boost/describe/bases.hpp>
#include <boost/describe/members.hpp>

#include <cstddef>
#include <cstdlib>
#include <type_traits>
#include <utility>

/// \file
/// Finds a member that BOOST_DESCRIBE_STRUCT leaves out: an aggregate that has one takes more
/// initialisers than its description accounts for. Other classes cannot be counted.

namespace keelson::detail {

template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_public |
                                                         boost::describe::mod_inherited>;

/// How many initialisers of `T` this member takes: none if it is inherited, several if an array.
template <class T, class Type, class Owner>
constexpr std::size_t initialisers_for(Type Owner::* /*member*/) {
  if constexpr (!std::is_same_v<T, Owner>) {
    return 0;
  } else if constexpr (std::is_array_v<Type>) {
    return sizeof(Type) / sizeof(std::remove_all_extents_t<Type>);
  } else {
    return 1;
  }
}

template <class Base, class Type, class Owner>
constexpr bool comes_from(Type Owner::* /*member*/) {
  return std::is_base_of_v<Owner, Base>;
}

template <class T, class List = Members<T>>
struct Description;
template <class T, template <class...> class List, class... Member>
struct Description<T, List<Member...>> {
  static constexpr std::size_t own = (initialisers_for<T>(Member::pointer) + ... + 0);
  template <class Base>
  static constexpr bool covers =
      std::is_empty_v<Base> || (comes_from<Base>(Member::pointer) || ...);
};

/// Initialises any member. It is never called.
struct AnyMember {
  template <class Type>
  operator Type() const&& {  // NOLINT(*-explicit-*)
    std::abort();
  }
};

/// Initialises a base of `T` that is empty or has described members. It is never called.
template <class T>
struct CoveredBase {
  template <class Base>
    requires(std::is_base_of_v<Base, T> && Description<T>::template covers<Base>)
  operator Base() const&& {  // NOLINT(*-explicit-*)
    std::abort();
  }
};

template <class T, class Initialiser, std::size_t... Index>
constexpr bool takes(std::index_sequence<Index...> /*count*/) {
  return requires { T{(void(Index), Initialiser{})...}; };
}

template <class T, std::size_t Count = 0>
constexpr std::size_t covered_bases() {
  if constexpr (takes<T, CoveredBase<T>>(std::make_index_sequence<Count + 1>{})) {
    return covered_bases<T, Count + 1>();
  } else {
    return Count;
  }
}

template <class T>
constexpr bool forgets_a_member();

template <template <class...> class List, class... Base>
constexpr bool a_base_forgets_a_member(List<Base...> /*bases*/) {
  return (forgets_a_member<typename Base::type>() || ...);
}

template <class T>
constexpr std::size_t omitted_on_purpose() {
  if constexpr (requires { T::undescribed_members; }) {
    return T::undescribed_members;
  } else {
    return 0;
  }
}

template <class T>
constexpr bool forgets_a_member() {
  if constexpr (std::is_aggregate_v<T> && boost::describe::has_describe_members<T>::value) {
    constexpr std::size_t known =
        covered_bases<T>() + Description<T>::own + omitted_on_purpose<T>();
    return takes<T, AnyMember>(std::make_index_sequence<known + 1>{}) ||
           a_base_forgets_a_member(
               boost::describe::describe_bases<T, boost::describe::mod_public>{});
  } else {
    return false;
  }
}

#define KEELSON_FORGOTTEN_MEMBER                                                             \
  "this struct has a member that its BOOST_DESCRIBE_STRUCT leaves out, so it is never read " \
  "or written. List it, or declare `static constexpr std::size_t undescribed_members = 1;`"

// The pragmas keep this a warning under -Werror. Clang's own attribute shows in system headers too.
#pragma GCC diagnostic push
#ifdef __clang__
#pragma clang diagnostic ignored "-Wgcc-compat"
#pragma clang diagnostic warning "-Wuser-defined-warnings"
template <class T>
constexpr void warn_of_forgotten_member()
    __attribute__((diagnose_if(true, KEELSON_FORGOTTEN_MEMBER, "warning"))) {}
#else
#pragma GCC diagnostic warning "-Wdeprecated-declarations"
template <class T>
[[deprecated(KEELSON_FORGOTTEN_MEMBER)]] constexpr void warn_of_forgotten_member() {}
#endif

template <class T>
constexpr void check_description() {
#if !defined(KEELSON_DESCRIBE_CHECK) || KEELSON_DESCRIBE_CHECK == 1
  if constexpr (forgets_a_member<T>()) warn_of_forgotten_member<T>();
#elif KEELSON_DESCRIBE_CHECK == 2
  static_assert(!forgets_a_member<T>(), KEELSON_FORGOTTEN_MEMBER);
#endif
}
#pragma GCC diagnostic pop
#undef KEELSON_FORGOTTEN_MEMBER

}  // namespace keelson::detail
