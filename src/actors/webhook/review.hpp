#pragma once
#include <keelson/webhook.hpp>

#include <string>
#include <string_view>

/// \file
/// AdmissionReview on the wire. Nothing here does I/O.

namespace keelson::webhook {

struct Review {
  std::string api_version;
  AdmissionRequest request;
  Json object;      ///< On delete, the one being deleted.
  Json old_object;  ///< Null but on update.
};

/// Errors: `malformed`.
[[nodiscard]] Result<Review> parse_review(std::string_view body);

/// The answer to `review`. `patch` is left out if it is empty or the request is denied.
[[nodiscard]] std::string answer_review(const Review& review, const AdmissionVerdict& verdict,
                                        JsonArray patch);

}  // namespace keelson::webhook
