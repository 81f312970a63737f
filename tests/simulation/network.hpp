#pragma once
#include "simulation/world.hpp"

#include <set>

namespace keelson::simulation {

/// One process, as the network knows it.
struct Peer {
  std::string name;
  bool alive = true;  ///< Once false, no request of its own arrives anywhere.
  /// Called the moment each of its writes has landed, before anything else happens.
  std::function<void(const Write&)> wrote;
  /// Whether it has lost the right to list and watch the kind at this path.
  std::function<bool(std::string_view path)> barred;
  std::set<std::string> watched;  ///< Other paths keep their rights.
};

/// The peer's way to the API server and to the fakes. Every request and every piece of a stream
/// takes a random time, which is what varies the order of events, and may meet a fault.
[[nodiscard]] std::shared_ptr<Transport> connect_peer(World& world, std::shared_ptr<Peer> peer);

}  // namespace keelson::simulation
