#pragma once
#include <keelson/result.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keelson::cli {

struct GoFlag {
  enum class Type : std::uint8_t {
    value,    ///< "--port=1" or "--port 1"
    boolean,  ///< "--direct-path" or "--direct-path=false", and never "--direct-path false".
  };

  std::string_view name;
  Type type = Type::value;
  std::string_view fallback;
  std::string_view help;  ///< Empty for one that is accepted and has no effect.
};

struct GivenFlag {
  std::string_view name;
  std::string value;  ///< A boolean's is "true" or "false".
};

/// Reads arguments as Go's flag and pflag packages do between them: one dash or two, and "_" for
/// "-" in a name. Errors: `bad_input`.
[[nodiscard]] Result<std::vector<GivenFlag>> parse_go_flags(std::span<const std::string> arguments,
                                                            std::span<const GoFlag> known);

}  // namespace keelson::cli
