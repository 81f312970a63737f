#include "testkit/background_failure.hpp"

#include <mutex>
#include <set>
#include <stdexcept>
#include <utility>

namespace keelson::testkit {
namespace {

struct FailureRegistry {
  std::recursive_mutex mutex;
  std::set<BackgroundFailure*> all;
};

FailureRegistry& failures() {
  static FailureRegistry registry;
  return registry;
}

}  // namespace

BackgroundFailure::BackgroundFailure() {
  const std::scoped_lock lock{failures().mutex};
  failures().all.insert(this);
}

BackgroundFailure::~BackgroundFailure() {
  const std::scoped_lock lock{failures().mutex};
  failures().all.erase(this);
}

void BackgroundFailure::add(const std::string& line) {
  const std::scoped_lock lock{failures().mutex};
  lines_ += (lines_.empty() ? "" : "\n") + line;
}

void BackgroundFailure::throw_own() {
  const std::scoped_lock lock{failures().mutex};
  if (!lines_.empty()) throw std::runtime_error{std::exchange(lines_, {})};
}

void BackgroundFailure::throw_any() {
  const std::scoped_lock lock{failures().mutex};
  for (BackgroundFailure* failure : failures().all) failure->throw_own();
}

}  // namespace keelson::testkit
