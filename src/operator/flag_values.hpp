#pragma once
#include <keelson/operator.hpp>

namespace keelson {

struct detail::FlagAccess {
  [[nodiscard]] static FlagState& state(const AnyFlag& flag) { return flag.state(); }
};

namespace program {

[[nodiscard]] bool is_switch(const detail::FlagState& flag);
/// Reads `text` as the flag's type. A list grows each time. Errors: `bad_input`.
[[nodiscard]] Result<void> take_value(detail::FlagState& flag, const std::string& text);
/// A line for each, with its default.
[[nodiscard]] std::string flag_table(const std::vector<AnyFlag>& flags);

}  // namespace program
}  // namespace keelson
