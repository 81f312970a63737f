#include <keelson/testkit/simulated_server.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "testkit/kubeconfig.hpp"
#include "testkit/simulated/exchange.hpp"
#include "testkit/simulated/listener.hpp"
#include "testkit/simulated/status.hpp"
#include "testkit/simulated/writes.hpp"

namespace keelson::testkit {

using simulated::Ending;
using simulated::Feed;
using simulated::Table;

namespace {

/// The key under which a client that names no namespace would find the object.
Key key_in(const Table& table, Key key) {
  if (!table.resource().namespaced) return {"", std::move(key.name)};
  if (key.ns.empty()) key.ns = "default";
  return key;
}

}  // namespace

struct SimulatedServer::State {
  explicit State(const SimulatedServerOptions& options)
      : shared(std::make_shared<simulated::SharedApi>(options)) {}

  [[nodiscard]] auto api() const { return shared->lock(); }

  const simulated::Listener& listening() {
    std::call_once(listen_once, [this] { listener.emplace(shared); });
    return *listener;
  }

  void each_watch(const std::function<void(Feed&)>& act) const {
    const auto locked = api();
    for (const auto& feed : locked->storage.feeds()) act(*feed);
  }

  void hold_watches(bool held) const {
    api()->holding_watches = held;
    each_watch([&](Feed& feed) { feed.hold(held); });
  }

  std::shared_ptr<simulated::SharedApi> shared;
  std::once_flag listen_once;
  std::optional<simulated::Listener> listener;
  std::once_flag write_once;
  std::optional<TempDir> files;
  std::filesystem::path kubeconfig;
};

SimulatedServer::SimulatedServer(const SimulatedServerOptions& options)
    : state_(std::make_unique<State>(options)) {}

SimulatedServer::~SimulatedServer() = default;

std::shared_ptr<Transport> SimulatedServer::transport() const {
  return simulated::memory_transport(state_->shared);
}

ClusterConfig SimulatedServer::config() { return state_->listening().config(); }
std::filesystem::path SimulatedServer::kubeconfig() {
  std::call_once(state_->write_once, [this] {
    state_->kubeconfig = state_->files.emplace().write("kubeconfig", kubeconfig_text(config()));
  });
  return state_->kubeconfig;
}

void SimulatedServer::add_kind(Resource resource) {
  state_->api()->storage.add_kind(std::move(resource));
}

bool SimulatedServer::serves(const Kind& kind) const {
  const auto api = state_->api();
  return std::ranges::any_of(api->storage.tables(),
                             [&](const auto& table) { return table.first.same_objects(kind); });
}

void SimulatedServer::remove_kind(const Kind& kind) { state_->api()->storage.remove_kind(kind); }

void SimulatedServer::remove_version(const Kind& kind) {
  const auto api = state_->api();
  Table& table = api->storage.table(kind);
  if (table.versions.size() < 2 || std::ranges::count(table.versions, kind, &Resource::kind) == 0)
    throw std::invalid_argument{kind.text() + " is not served in " + kind.version +
                                " and another version"};
  std::erase_if(table.versions, [&](const Resource& served) { return served.kind == kind; });
  table.end_watches();
}

std::uint64_t SimulatedServer::put(Json object) {
  Object whole{std::move(object)};
  const auto api = state_->api();
  Table& table = api->storage.table(whole.kind());
  const Key key = key_in(table, whole.key());
  return api->storage.write(table, {key, std::move(whole.json)}).value()->version;
}

std::uint64_t SimulatedServer::patch(const Kind& kind, const Key& key, const Json& changes) {
  const auto api = state_->api();
  Table& table = api->storage.table(kind);
  const auto current = table.require(key_in(table, key)).value();
  auto write = simulated::merge_patched(*current, changes, simulated::Scope::everything);
  return api->storage.write(table, std::move(write)).value()->version;
}

void SimulatedServer::remove(const Kind& kind, const Key& key) {
  const auto api = state_->api();
  Table& table = api->storage.table(kind);
  api->storage.remove(table, table.require(key_in(table, key)).value(), false);
}

Json SimulatedServer::get(const Kind& kind, const Key& key) const {
  const auto api = state_->api();
  const Table& table = api->storage.table(kind);
  const auto object = table.find(key_in(table, key));
  return object ? parse_json(simulated::Form{kind}.text(*object)).value() : Json{};
}

std::vector<Key> SimulatedServer::keys(const Kind& kind) const {
  const auto api = state_->api();
  std::vector<Key> keys;
  for (const auto& [key, object] : api->storage.table(kind).objects) keys.push_back(key);
  return keys;
}

std::uint64_t SimulatedServer::resource_version() const { return state_->api()->storage.version(); }

std::vector<SeenRequest> SimulatedServer::requests(const RequestMatch& match) const {
  const auto api = state_->api();
  std::vector<SeenRequest> found;
  std::ranges::copy_if(api->log, std::back_inserter(found),
                       [&](const SeenRequest& seen) { return simulated::matches(match, seen); });
  return found;
}

std::size_t SimulatedServer::count(const RequestMatch& match) const {
  return requests(match).size();
}
void SimulatedServer::clear_requests() { state_->api()->log.clear(); }
std::size_t SimulatedServer::open_watches() const { return state_->api()->storage.feeds().size(); }

std::size_t SimulatedServer::watch_backlog() const {
  std::size_t longest = 0;
  state_->each_watch([&](const Feed& feed) { longest = std::max(longest, feed.backlog()); });
  return longest;
}

void SimulatedServer::fail(RequestMatch match, int status, std::size_t times,
                           const Headers& headers) {
  HttpResponse response =
      simulated::status_response(simulated::refusal(status, "a simulated fault"));
  response.headers.insert(response.headers.end(), headers.begin(), headers.end());
  respond(std::move(match), std::move(response), times);
}

void SimulatedServer::respond(RequestMatch match, HttpResponse response, std::size_t times) {
  state_->api()->faults.push_back({std::move(match), std::move(response), times});
}

Gate SimulatedServer::hang(RequestMatch match, std::size_t times) {
  Gate release;
  state_->api()->faults.push_back({std::move(match), release, times});
  return release;
}

void SimulatedServer::lose_reply(RequestMatch match, std::size_t times) {
  state_->api()->faults.push_back({std::move(match), simulated::LoseReply{}, times});
}

void SimulatedServer::disconnect(RequestMatch match, std::size_t times) {
  state_->api()->faults.push_back({std::move(match), simulated::Disconnect{}, times});
}

void SimulatedServer::clear_faults() { state_->api()->faults.clear(); }

void SimulatedServer::end_watches() {
  state_->each_watch([](Feed& feed) { feed.end(Ending::clean); });
}

void SimulatedServer::drop_watches() {
  state_->each_watch([](Feed& feed) { feed.end(Ending::dropped); });
}

void SimulatedServer::silence_watches() {
  state_->each_watch([](Feed& feed) { feed.end(Ending::silent); });
}

void SimulatedServer::truncate_watches() { state_->each_watch(&Feed::truncate_next_change); }

void SimulatedServer::inject(const std::string& bytes) {
  state_->each_watch([&](Feed& feed) { feed.add_bytes(bytes); });
}

void SimulatedServer::send_bookmarks() {
  const auto api = state_->api();
  for (const auto& feed : api->storage.feeds()) feed->add_bookmark(api->storage.version());
}

void SimulatedServer::hold_watches() { state_->hold_watches(true); }
void SimulatedServer::release_watches() { state_->hold_watches(false); }

void SimulatedServer::compact() {
  state_->api()->storage.compact();
  expire_continue_tokens();
}

void SimulatedServer::expire_continue_tokens() { state_->api()->pager.expire_tokens(); }

void SimulatedServer::roll_back(std::uint64_t resource_version) {
  state_->api()->storage.roll_back(resource_version);
  expire_continue_tokens();
}

void SimulatedServer::set_group_failing(const std::string& group, bool failing) {
  const auto api = state_->api();
  if (failing) {
    api->discovery.failing_groups.insert(group);
  } else {
    api->discovery.failing_groups.erase(group);
  }
}

void SimulatedServer::set_streaming_lists(StreamingLists behaviour) {
  state_->api()->streaming_lists = behaviour;
}

void SimulatedServer::set_latency(Duration latency) { state_->api()->latency = latency; }

}  // namespace keelson::testkit
