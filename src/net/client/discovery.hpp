#pragma once
#include "model/object/discovery_documents.hpp"
#include "net/client/api_channel.hpp"

#include <map>
#include <mutex>

namespace keelson::detail {

/// Finds out how kinds are served, and remembers. A kind costs one small request for its own group
/// version, so a broken group elsewhere cannot affect it. Any thread may call it.
class Discovery {
 public:
  explicit Discovery(Duration timeout) : timeout_(timeout) {}

  /// Null unless it has been resolved before.
  [[nodiscard]] Ref<Resource> known(const Kind& kind);
  /// For when its URL has stopped answering.
  void forget(const Kind& kind);

  /// The first of the kind's versions that is served. While that is not the first of several, each
  /// call looks for a better one, so the answer can change though the old version is still served.
  [[nodiscard]] Task<Result<Ref<Resource>>> resolve(const ApiChannel* channel, Kind kind);
  [[nodiscard]] Task<Result<Ref<Resource>>> resolve_name(const ApiChannel* channel,
                                                         std::string spelling);
  /// Whether no version of the kind is served, beyond doubt. Errors: `cancelled`.
  [[nodiscard]] Task<Result<bool>> is_gone(const ApiChannel* channel, Kind kind);

 private:
  /// One request, shared by all who ask while it runs or shortly after.
  struct Fetch {
    Gate done;
    TimePoint finished;
    Result<Json> document;
  };

  Task<Result<Json>> fetch(const ApiChannel* channel, std::string path);
  /// `kind` has one version, or "*". Null if it is not served. If `exact`, it is an error for the
  /// group to list a version that is not there.
  Task<Result<Ref<Resource>>> find_served(const ApiChannel* channel, Kind kind, bool exact = false);
  Task<Result<Served>> fetch_all(const ApiChannel* channel);

  Duration timeout_;
  std::mutex mutex_;
  std::map<Kind, Ref<Resource>> known_;
  std::map<std::string, std::shared_ptr<Fetch>> fetches_;
};

}  // namespace keelson::detail
