#include "cloud/retry_plan.hpp"

#include <algorithm>
#include <charconv>

namespace keelson::cloud {
namespace {

std::optional<Duration> asked_wait(const HttpResponse& response) {
  constexpr unsigned longest_seconds = 60;
  const std::string_view text = find_header(response.headers, "Retry-After").value_or("");
  unsigned seconds = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec != std::errc{}) {
    return std::nullopt;
  }
  return std::chrono::seconds{std::min(seconds, longest_seconds)};
}

}  // namespace

std::optional<Duration> RetryPlan::after(const Result<HttpResponse>& outcome) {
  constexpr unsigned most_attempts = 5;
  constexpr unsigned most_resends = 10;
  if (outcome ? outcome->ok() : !outcome.is(Errc::disconnected)) return std::nullopt;
  if (outcome) {
    const bool overloaded = outcome->status == 429 || outcome->status >= 500;
    const auto asked = asked_wait(*outcome);
    if (overloaded && asked && resends_++ < most_resends) return asked;
    if (!asked && (!overloaded || outcome->status == 503)) return std::nullopt;
  }
  if (attempts_++ >= most_attempts) return std::nullopt;
  resends_ = 0;
  return std::exchange(wait_, wait_ * 3 / 2);
}

}  // namespace keelson::cloud
