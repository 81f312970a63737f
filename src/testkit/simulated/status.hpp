#pragma once
#include <keelson/http.hpp>

namespace keelson::testkit::simulated {

/// The error that the server answers with this code. An empty `reason` is the code's usual one.
[[nodiscard]] Error refusal(int code, std::string message, std::string_view reason = {});

/// A refusal as a Status object. Any other error is a bad request.
[[nodiscard]] std::string status_text(const Error& error);
[[nodiscard]] HttpResponse status_response(const Error& error);

[[nodiscard]] HttpResponse json_response(std::string body, int code = 200);
[[nodiscard]] HttpResponse plain_response(std::string body, int code);

}  // namespace keelson::testkit::simulated
