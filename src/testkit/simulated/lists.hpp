#pragma once
#include "testkit/simulated/storage.hpp"

namespace keelson::testkit::simulated {

/// Serves lists in pages, each list from the snapshot that its first page took.
class Pager {
 public:
  [[nodiscard]] Result<HttpResponse> answer(Storage& storage, const Resource& resource,
                                            const Call& call);
  void expire_tokens() { snapshots_.clear(); }

 private:
  struct Snapshot {
    std::uint64_t version = 0;
    std::vector<Ref<Stored>> objects;
  };
  struct Position {
    Ref<Snapshot> snapshot;
    std::size_t index = 0;
  };

  [[nodiscard]] Result<Position> start_of_page(const Table& table, std::uint64_t version,
                                               const Call& call) const;
  [[nodiscard]] std::string token_for(Position position);

  std::map<std::uint64_t, Position> snapshots_;  ///< By continue token.
  std::uint64_t last_token_ = 0;
};

/// The feed for a watch or a streaming list, with what it is already owed.
[[nodiscard]] Result<std::shared_ptr<Feed>> open_watch(Storage& storage, const Resource& resource,
                                                       const Call& call, StreamingLists streaming,
                                                       bool held);

/// How a get, a watch or a write wants its objects.
[[nodiscard]] Form form_for(const Resource& resource, const Call& call);

}  // namespace keelson::testkit::simulated
