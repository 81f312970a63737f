#pragma once
#include <keelson/http.hpp>

#include <optional>

namespace keelson::cloud {

/// Whether a webhook call is tried again within one reconcile, and when.
class RetryPlan {
 public:
  /// The wait before the next try, without jitter. Empty if `outcome` stands.
  [[nodiscard]] std::optional<Duration> after(const Result<HttpResponse>& outcome);

 private:
  unsigned attempts_ = 1;
  unsigned resends_ = 0;  // Those of this attempt that the server itself asked for.
  Duration wait_ = std::chrono::milliseconds{500};
};

}  // namespace keelson::cloud
