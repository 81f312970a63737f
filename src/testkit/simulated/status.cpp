#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

std::string_view usual_reason(int code) {
  switch (code) {
    case 400: return "BadRequest";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "NotFound";
    case 405: return "MethodNotAllowed";
    case 409: return "Conflict";
    case 410: return "Expired";
    case 413: return "RequestEntityTooLarge";
    case 415: return "UnsupportedMediaType";
    case 422: return "Invalid";
    case 429: return "TooManyRequests";
    case 500: return "InternalError";
    case 503: return "ServiceUnavailable";
    case 504: return "Timeout";
    default: return "";
  }
}

int code_of(const Error& error) { return error.http_status != 0 ? error.http_status : 400; }

}  // namespace

Error refusal(int code, std::string message, std::string_view reason) {
  Error error{Errc::failed, std::move(message)};
  error.http_status = code;
  error.reason = reason;
  return error;
}

std::string status_text(const Error& error) {
  JsonObject status{{"kind", "Status"},
                    {"apiVersion", "v1"},
                    {"metadata", JsonObject{}},
                    {"status", "Failure"},
                    {"message", error.text()},
                    {"reason", error.reason.empty() ? usual_reason(code_of(error)) : error.reason},
                    {"code", code_of(error)}};
  JsonArray causes;
  for (const ErrorCause& cause : error.causes) {
    causes.emplace_back(JsonObject{{"reason", cause.reason}, {"message", cause.message}});
  }
  if (!causes.empty()) status["details"].emplace_object()["causes"] = std::move(causes);
  return to_text(status);
}

HttpResponse status_response(const Error& error) {
  return json_response(status_text(error), code_of(error));
}

HttpResponse json_response(std::string body, int code) {
  return {
      .status = code, .headers = {{"Content-Type", "application/json"}}, .body = std::move(body)};
}

HttpResponse plain_response(std::string body, int code) {
  return {.status = code, .headers = {{"Content-Type", "text/plain"}}, .body = std::move(body)};
}

}  // namespace keelson::testkit::simulated
