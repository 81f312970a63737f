#pragma once
#include <keelson/http.hpp>

#include <optional>
#include <string>
#include <string_view>

/// \file
/// What the API server's refusals mean.

namespace keelson::detail {

/// From a Status or any other body. With `http_status` 0, the Status's own code counts.
[[nodiscard]] Error error_from_status(std::string_view body, int http_status);

[[nodiscard]] bool is_version_too_large(const Error& error);
/// A 404 about the URL itself rather than about an object.
[[nodiscard]] bool is_unserved_path(const Error& error);
/// Whether a write that ended so may have landed all the same.
[[nodiscard]] bool outcome_is_unknown(const Error& error);

/// How long the server asks us to wait, if it is safe to send this request again.
[[nodiscard]] std::optional<Duration> retry_delay(Method method, const HttpResponse& response);

/// The text of a `Warning: 299 - "text"` header.
[[nodiscard]] std::optional<std::string> warning_text(std::string_view header);

}  // namespace keelson::detail
