#pragma once
#include <keelson/http.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace keelson::wire {

[[nodiscard]] bool same_ignoring_case(std::string_view left, std::string_view right);

[[nodiscard]] std::optional<Method> parse_method(std::string_view text);

/// Whether `text` can follow a header's name without ending the line.
[[nodiscard]] bool is_header_value(std::string_view text);

/// Appends "name: value" lines. Errors: `bad_input` for a header that would change the message's
/// framing. They never quote a value, which may be a secret.
[[nodiscard]] Result<void> append_headers(std::string& out, const Headers& headers);

/// What every request to one server starts with.
struct RequestDefaults {
  std::string path_prefix;
  std::string host;
  std::string user_agent;
  std::string impersonation;  ///< Whole lines.
  bool gzip = true;
  std::string proxy_authorization;  ///< For a proxy that is sent the request itself.
};

/// A request's bytes. A small body is copied in with the head, so that one write sends it all.
struct RequestBytes {
  std::string first;
  std::string_view rest;  ///< Points into the request.
};

/// The request's own Host, User-Agent, Authorization and Accept-Encoding win. Errors: `bad_input`.
[[nodiscard]] Result<RequestBytes> format_request(const HttpRequest& request,
                                                  const RequestDefaults& defaults,
                                                  std::string_view authorization);

/// The Impersonate-* header lines. Errors: `bad_input`.
[[nodiscard]] Result<std::string> impersonation_lines(const Impersonation& as);

}  // namespace keelson::wire
