#include "net/client/status.hpp"

#include <keelson/client.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace keelson {
namespace {

Errc code_for(int status, std::string_view reason) {
  switch (status) {
    case 401: return Errc::unauthorized;
    case 403: return Errc::forbidden;
    case 404: return Errc::not_found;
    case 408: return Errc::timed_out;
    case 409: return reason == "AlreadyExists" ? Errc::already_exists : Errc::conflict;
    case 410: return Errc::expired;
    case 429: return Errc::throttled;
    case 400:
    case 413:
    case 415:
    case 422: return Errc::invalid;
    default: return status >= 500 ? Errc::server_error : Errc::failed;
  }
}

/// RBAC's refusals name the verb and resource. Those of the admission plugins that ask RBAC a
/// further question do not.
std::string_view unnamed_right(std::string_view refusal) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> rights{{
      {"not permitted to approve requests with signerName",
       R"("approve" on resource "signers" in API group "certificates.k8s.io")"},
      {"not permitted to sign requests with signerName",
       R"("sign" on resource "signers" in API group "certificates.k8s.io")"},
      {"a resource you can't set finalizers on", R"("update" on the owner's "finalizers")"},
      {"an ownerRef on a resource you can't delete", R"("delete" on this resource)"},
  }};
  for (const auto& [words, right] : rights) {
    if (refusal.find(words) != std::string_view::npos) return right;
  }
  return {};
}

}  // namespace

Error detail::error_from_status(std::string_view body, int http_status) {
  const auto parsed = parse_json(body);
  if (!parsed || string_at(*parsed, "/kind") != "Status") {
    const std::string_view words = truncate_utf8(trim(body), 300);
    Error error{code_for(http_status, ""),
                fmt::format("HTTP {}{}{}", http_status, words.empty() ? "" : ": ", words)};
    error.http_status = http_status;
    return error;
  }
  const Json& status = *parsed;
  Error error;
  error.http_status =
      http_status != 0 ? http_status : static_cast<int>(integer_at(status, "/code").value_or(500));
  error.reason = string_at(status, "/reason");
  error.code = code_for(error.http_status, error.reason);
  error.message = string_at(status, "/message");
  if (error.message.empty()) error.message = fmt::format("HTTP {}", error.http_status);
  if (const auto right = unnamed_right(error.message); !right.empty()) {
    error.message += fmt::format(" (that takes the verb {})", right);
  }
  if (const Json* causes = find_at(status, "/details/causes");
      causes != nullptr && causes->is_array()) {
    for (const Json& cause : causes->get_array()) {
      error.causes.push_back({.reason = std::string{string_at(cause, "/reason")},
                              .field = std::string{string_at(cause, "/field")},
                              .message = std::string{string_at(cause, "/message")}});
    }
  }
  if (error.code == Errc::throttled &&
      std::ranges::count(error.causes, "DisruptionBudget", &ErrorCause::reason) > 0) {
    error.code = Errc::disruption_budget;
  }
  return error;
}

Error error_from(const HttpResponse& response) {
  Error error = detail::error_from_status(response.body, response.status);
  if (const auto schema = find_header(response.headers, "X-Kubernetes-PF-FlowSchema-UID");
      schema && error.code == Errc::throttled) {
    error.message += fmt::format(
        " (flow schema {}, priority level {}, audit id {})", *schema,
        find_header(response.headers, "X-Kubernetes-PF-PriorityLevel-UID").value_or("unknown"),
        find_header(response.headers, "Audit-Id").value_or("unknown"));
  }
  return error;
}

bool detail::is_version_too_large(const Error& error) {
  return error.message.find("Too large resource version") != std::string::npos ||
         std::ranges::count(error.causes, "ResourceVersionTooLarge", &ErrorCause::reason) > 0;
}

bool detail::is_unserved_path(const Error& error) {
  return error.http_status == 404 &&
         (error.reason.empty() ||
          error.message == "the server could not find the requested resource");
}

bool detail::outcome_is_unknown(const Error& error) {
  return error.code == Errc::timed_out || error.code == Errc::cancelled ||
         error.code == Errc::disconnected || error.code == Errc::server_error ||
         error.code == Errc::malformed;
}

std::optional<Duration> detail::retry_delay(Method method, const HttpResponse& response) {
  // A 5xx leaves a write's outcome unknown, so only a read is sent again after one.
  if (response.status != 429 && (response.status < 500 || method != Method::get))
    return std::nullopt;
  const std::string_view header = trim(find_header(response.headers, "Retry-After").value_or(""));
  std::uint32_t seconds = 0;
  const auto read = std::from_chars(header.data(), header.data() + header.size(), seconds);
  if (read.ec != std::errc{} || read.ptr != header.data() + header.size()) return std::nullopt;
  const Error refusal = error_from(response);
  if (refusal.code == Errc::disruption_budget || is_version_too_large(refusal)) return std::nullopt;
  return std::chrono::seconds{seconds};
}

std::optional<std::string> detail::warning_text(std::string_view header) {
  const std::size_t quote = header.find('"');
  if (!header.starts_with("299 ") || quote == std::string_view::npos) return std::nullopt;
  std::string text;
  for (std::size_t at = quote + 1; at < header.size() && header[at] != '"'; ++at) {
    if (header[at] == '\\' && at + 1 < header.size()) ++at;
    text += header[at];
  }
  return text;
}

}  // namespace keelson
