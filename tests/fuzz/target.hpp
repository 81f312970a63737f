#pragma once
#include <keelson/result.hpp>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// \file
/// A target gives any bytes to a parser and throws if a property does not hold. Each is linked into
/// a libFuzzer program of its own, and all of them into the test that replays their seeds.

namespace keelson::fuzz {

using Target = void (*)(std::string_view input);

/// The targets in this program, by name.
[[nodiscard]] std::map<std::string, Target>& targets();

struct Registration {
  Registration(const char* name, Target target) { targets().emplace(name, target); }
};

/// Throws `std::logic_error` with `property` unless it holds.
void expect(bool holds, std::string_view property);

/// Expects a refusal to have this code and to say something.
void expect_refusal(const Error& error, Errc code);

/// `input` in pieces whose lengths depend on its content, so that a finding replays.
[[nodiscard]] std::vector<std::string_view> pieces_of(std::string_view input);

[[nodiscard]] std::vector<std::string> lines_of(std::string_view input);

}  // namespace keelson::fuzz
