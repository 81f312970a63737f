#pragma once
#include <mutex>

#include "testkit/simulated/discovery.hpp"
#include "testkit/simulated/lists.hpp"

namespace keelson::testkit::simulated {

struct LoseReply {};
struct Disconnect {};
/// Answer with this, wait for this gate, or break the connection.
using Mishap = std::variant<HttpResponse, Gate, LoseReply, Disconnect>;

struct Fault {
  RequestMatch match;
  Mishap mishap;
  std::size_t times = 1;
};

struct Reply {
  HttpResponse response;
  std::shared_ptr<Feed> feed;  ///< If set, the body comes from here.
  bool protobuf_feed = false;
};

/// The whole simulated server as a state machine: it never waits and knows no connection.
struct Api {
  explicit Api(const SimulatedServerOptions& options);

  /// Logs a call, and gives the mishap that it is to meet, if any.
  [[nodiscard]] std::optional<Mishap> receive(const Call& call);
  [[nodiscard]] Reply answer(const Call& call);

  Storage storage;
  Pager pager;
  DiscoverySettings discovery;
  StreamingLists streaming_lists;
  bool protobuf;
  bool holding_watches = false;
  Duration latency{};
  std::vector<Fault> faults;
  bool logging;
  std::vector<SeenRequest> log;
};

/// An `Api` that threads share.
class SharedApi {
 public:
  explicit SharedApi(const SimulatedServerOptions& options) : api_(options) {}

  /// Holds the lock for as long as it lives.
  class Access {
   public:
    explicit Access(SharedApi& shared) : lock_(shared.mutex_), api_(&shared.api_) {}
    Api* operator->() const { return api_; }

   private:
    std::scoped_lock<std::mutex> lock_;
    Api* api_;
  };
  [[nodiscard]] Access lock() { return Access{*this}; }

 private:
  std::mutex mutex_;
  Api api_;
};

}  // namespace keelson::testkit::simulated
