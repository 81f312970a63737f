#pragma once
#include <keelson/discovery.hpp>
#include <keelson/http.hpp>
#include <keelson/object.hpp>
#include <keelson/sync.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson::testkit {

/// A request that reached the simulated server.
struct SeenRequest {
  /// "get", "list", "watch" (streaming lists too), "create", "update", "patch", "apply", "delete",
  /// "deletecollection", or "discovery" for any other path.
  std::string verb;
  std::string resource;  ///< "pods", or "pods/status".
  Key key;
  std::string target;
  StringMap query;  ///< The target's parameters, decoded.
  Headers headers;
  std::string body;
};

/// Picks out requests. What is empty matches anything; the verb "write" matches every write.
struct RequestMatch {
  std::string verb;
  std::string resource;
  std::string name;
  std::string target_contains;
};

/// As the number of times a fault strikes: until `clear_faults`.
inline constexpr std::size_t always = std::numeric_limits<std::size_t>::max();

/// How the server answers a request for a streaming list.
enum class StreamingLists : std::uint8_t {
  served,
  refused,          ///< With 422, as when the feature is off.
  error_in_stream,  ///< With 200 and then an ERROR event of 500, as over an old etcd.
  never_end,        ///< With the objects, but no bookmark to say that was all.
};

struct SimulatedServerOptions {
  std::size_t history = 10'000;  ///< How many changes of each kind a watch can resume across.
  bool log_requests = true;
  bool aggregated_discovery = true;
  StreamingLists streaming_lists = StreamingLists::served;
  std::shared_ptr<Clock> clock = real_clock();  ///< For the timestamps in objects.
  /// Whether lists and watches come in protobuf if a client asks for it, as `to_protobuf` writes
  /// it.
  bool protobuf = false;
};

/// A stand-in for the API server that starts at once, holds a huge cluster, and fails on cue. Any
/// thread may call it. A call that cannot be done throws.
///
/// It knows the common built-in kinds, resource versions, generations, finalizers, the status
/// subresource, selectors, paging and watches. It has no validation, defaulting, RBAC, admission or
/// garbage collection; a strategic patch is read as a merge patch; and an apply owns lists whole
/// and never conflicts. To show that a controller works, use `ControlPlane`.
class SimulatedServer {
 public:
  explicit SimulatedServer(const SimulatedServerOptions& options = {});
  SimulatedServer(const SimulatedServer&) = delete;
  SimulatedServer& operator=(const SimulatedServer&) = delete;
  ~SimulatedServer();

  /// \name Ways in
  /// @{

  /// Straight to the server's logic, with no socket and no limit on connections.
  [[nodiscard]] std::shared_ptr<Transport> transport() const;
  /// Over TLS on loopback. The first call of either starts the listener, on a thread of its own.
  [[nodiscard]] ClusterConfig config();
  [[nodiscard]] std::filesystem::path kubeconfig();

  /// @}
  /// \name The cluster's contents, as another client would change them
  /// @{

  /// Serves a kind, or one more version of it. `singular` and `verbs` may be left empty.
  void add_kind(Resource resource);
  /// In whatever version.
  [[nodiscard]] bool serves(const Kind& kind) const;
  /// Deletes its objects and ends its watches, as deleting a CRD does.
  void remove_kind(const Kind& kind);
  /// Stops serving this version of a kind that has another, and ends the kind's watches, as editing
  /// a CRD does.
  void remove_version(const Kind& kind);

  /// Creates or replaces an object, status and all, and returns its resource version.
  std::uint64_t put(Json object);
  template <class T>
    requires Typed<T> || std::same_as<T, Object>
  std::uint64_t put(const T& object) {
    return put(to_json(object));
  }
  /// Applies a merge patch, status and all, and returns the resource version.
  std::uint64_t patch(const Kind& kind, const Key& key, const Json& changes);
  /// Deletes an object, or marks it for deletion if it has finalizers.
  void remove(const Kind& kind, const Key& key);

  /// Null if there is no such object.
  [[nodiscard]] Json get(const Kind& kind, const Key& key) const;
  /// In key order.
  [[nodiscard]] std::vector<Key> keys(const Kind& kind) const;
  /// That of the latest change to any object.
  [[nodiscard]] std::uint64_t resource_version() const;

  /// @}
  /// \name What clients did
  /// @{

  /// Oldest first, those that met a fault included.
  [[nodiscard]] std::vector<SeenRequest> requests(const RequestMatch& match = {}) const;
  [[nodiscard]] std::size_t count(const RequestMatch& match) const;
  void clear_requests();
  /// How many watches are open and not silenced.
  [[nodiscard]] std::size_t open_watches() const;
  /// How many changes the slowest of them has yet to take.
  [[nodiscard]] std::size_t watch_backlog() const;

  /// @}
  /// \name Faults for the next matching requests. The earliest that matches strikes.
  /// @{

  /// Answers with a Status of this code, and does nothing.
  void fail(RequestMatch match, int status, std::size_t times = 1, const Headers& headers = {});
  /// Answers with exactly this. For a watch, its body is the whole stream.
  void respond(RequestMatch match, HttpResponse response, std::size_t times = 1);
  /// Neither acts nor answers until the gate is opened.
  Gate hang(RequestMatch match, std::size_t times = 1);
  /// Acts, and breaks the connection instead of answering.
  void lose_reply(RequestMatch match, std::size_t times = 1);
  /// Breaks the connection without acting.
  void disconnect(RequestMatch match, std::size_t times = 1);
  void clear_faults();

  /// @}
  /// \name Faults for the open watches. Each comes after the changes that are already on their way.
  /// @{

  /// Cleanly, as at their timeout.
  void end_watches();
  /// As a crash would.
  void drop_watches();
  /// Sends half of the next change, and then drops the watch.
  void truncate_watches();
  /// Sends nothing more, not even the end, like a connection that a firewall forgot.
  void silence_watches();
  /// Puts these bytes into each stream as they are.
  void inject(const std::string& bytes);
  /// To those that allow bookmarks.
  void send_bookmarks();
  /// Keeps changes back from all watches, later ones too, so that caches lag. A watch that is ended
  /// or dropped meanwhile never gets them.
  void hold_watches();
  void release_watches();

  /// @}
  /// \name Faults of the whole server
  /// @{

  /// Forgets history: every resource version and continue token given out so far now gets 410.
  void compact();
  /// Only the continue tokens.
  void expire_continue_tokens();
  /// Goes back to the state at that resource version and drops the watches, as restoring etcd does.
  void roll_back(std::uint64_t resource_version);
  /// Makes a group stale in discovery and 503 elsewhere, like a dead aggregated API; or mends it.
  void set_group_failing(const std::string& group, bool failing);
  void set_streaming_lists(StreamingLists behaviour);
  /// Delays every answer by this much real time.
  void set_latency(Duration latency);

  /// @}

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::testkit
