#pragma once
#include <keelson/crd.hpp>
#include <keelson/http_server.hpp>

namespace keelson::program {

/// Answers a ConversionReview. An object that cannot be converted fails the whole review, as the
/// API server requires, and is logged.
[[nodiscard]] ServerResponse answer_conversion(const AnyCrd& crd, const ServerRequest& request,
                                               const Logger& log);

}  // namespace keelson::program
