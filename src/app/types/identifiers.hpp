#pragma once
#include <set>
#include <string>
#include <string_view>

/// \file
/// Any text as a part of C++ source, in which it can never be more than a name, a string or a
/// comment.

namespace keelson::app::types {

/// Whether it is a keyword, or a macro of the compiler or the C library.
[[nodiscard]] bool is_reserved(std::string_view word);
/// Whether it can be a name just as it is.
[[nodiscard]] bool is_identifier(std::string_view word);

/// "pod_cidrs" for "podCIDRs".
[[nodiscard]] std::string member_name(std::string_view text);
/// "ApiServer" for "apiServer". It may be empty, or start with a digit.
[[nodiscard]] std::string capitalised(std::string_view text);
/// `wanted`, or that with a number, so that it is not among `taken`, which it joins.
[[nodiscard]] std::string unique_name(const std::string& wanted, std::set<std::string>& taken);

[[nodiscard]] std::string string_literal(std::string_view text);
/// Lines that start with `indent` and "///". Empty for empty text.
[[nodiscard]] std::string doc_comment(std::string_view text, std::string_view indent);

}  // namespace keelson::app::types
