#pragma once
#include <keelson/result.hpp>

#include <string_view>

namespace keelson::pki {

/// Checks that `bytes` are one value in strict DER, whose strings are of types that Go decodes and
/// read the same there as in OpenSSL. OpenSSL alone takes any BER, some of which Go passes over.
///
/// It knows no schema, so it looks inside no OCTET STRING, BIT STRING or implicitly tagged string.
/// Errors: `malformed`, with the offset and the rule.
[[nodiscard]] Result<void> check_der(std::string_view bytes);

/// Whether every byte is ASCII, and none is NUL.
[[nodiscard]] bool is_plain_ascii(std::string_view bytes);

}  // namespace keelson::pki
