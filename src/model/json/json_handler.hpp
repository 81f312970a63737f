#pragma once
#include <keelson/limits.hpp>

#include <boost/json/basic_parser_impl.hpp>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

namespace keelson::detail {

/// Corrects `number` from its literal text: Boost 1.81 misrounds about one double in twelve. It
/// also reads 1e999 as infinity, which could not be written back as JSON.
inline bool read_double(double& number, std::string_view literal,
                        boost::system::error_code& failure) {
  // Out of range leaves Boost's own answer, zero or infinity, in place.
  std::from_chars(literal.data(), literal.data() + literal.size(), number);
  if (!std::isfinite(number)) failure = boost::json::error::exponent_overflow;
  return std::isfinite(number);
}

/// A Boost.JSON handler that keeps nothing, so that parsing only validates. Others derive from it.
struct DiscardingHandler {
  using Code = boost::system::error_code;
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = boost::json::object::max_size();
  static constexpr std::size_t max_array_size = boost::json::array::max_size();
  static constexpr std::size_t max_key_size = boost::json::string::max_size();
  static constexpr std::size_t max_string_size = boost::json::string::max_size();

  static bool on_document_begin(Code&) { return true; }
  static bool on_document_end(Code&) { return true; }
  static bool on_object_begin(Code&) { return true; }
  static bool on_object_end(std::size_t, Code&) { return true; }
  static bool on_array_begin(Code&) { return true; }
  static bool on_array_end(std::size_t, Code&) { return true; }
  static bool on_key_part(Text, std::size_t, Code&) { return true; }
  static bool on_key(Text, std::size_t, Code&) { return true; }
  static bool on_string_part(Text, std::size_t, Code&) { return true; }
  static bool on_string(Text, std::size_t, Code&) { return true; }
  static bool on_number_part(Text, Code&) { return true; }
  static bool on_int64(std::int64_t, Text, Code&) { return true; }
  static bool on_uint64(std::uint64_t, Text, Code&) { return true; }
  static bool on_double(double number, Text literal, Code& failure) {
    return read_double(number, literal, failure);
  }
  static bool on_bool(bool, Code&) { return true; }
  static bool on_null(Code&) { return true; }
  static bool on_comment_part(Text, Code&) { return true; }
  static bool on_comment(Text, Code&) { return true; }
};

inline boost::json::parse_options parse_options() {
  boost::json::parse_options options;
  options.max_depth = limits::json_depth;
  return options;
}

}  // namespace keelson::detail
