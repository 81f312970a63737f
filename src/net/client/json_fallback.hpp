#pragma once
#include <keelson/client.hpp>

#include <mutex>
#include <set>

namespace keelson::detail {

/// The kinds whose protobuf could not be read, as when a newer server sends a field that the table
/// lacks. They are asked for in JSON from then on, so that nothing is lost.
///
/// Threads: any.
class JsonFallback {
 public:
  [[nodiscard]] bool has(const Kind& kind);
  /// Logs it and sets a metric, once. Gives the error that makes `fell_back` true.
  [[nodiscard]] Error add(const Kind& kind, Error why, const ClientOptions& options);

 private:
  std::mutex mutex_;
  std::set<Kind> kinds_;
};

/// Whether a list or watch failed only for its encoding, and is to be repeated at once.
[[nodiscard]] bool fell_back(const Error& error);

}  // namespace keelson::detail
