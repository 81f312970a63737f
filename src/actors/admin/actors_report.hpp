#pragma once
#include <keelson/manager.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace keelson::detail {

struct WatchReport {
  std::string name;
  WatchPhase phase = WatchPhase::listing;
  bool synced = false;
  std::size_t objects = 0;
  std::size_t bytes = 0;
  std::uint64_t events = 0;
  std::uint64_t relists = 0;
  std::uint64_t errors = 0;
  double seconds_since_contact = 0;
  std::string last_error;
};
BOOST_DESCRIBE_STRUCT(WatchReport, (),
                      (name, phase, synced, objects, bytes, events, relists, errors,
                       seconds_since_contact, last_error))

/// What /debug/actors serves and `keelson top` reads.
struct ActorsReport {
  std::string name;
  std::string identity;
  Leadership leadership = Leadership::unelected;
  ShardStatus shards;
  bool dry_run = false;
  bool ready = false;
  std::vector<std::string> waiting_for;
  std::vector<ControllerStatus> controllers;
  std::vector<WatchReport> watches;
};
BOOST_DESCRIBE_STRUCT(ActorsReport, (),
                      (name, identity, leadership, shards, dry_run, ready, waiting_for, controllers,
                       watches))

[[nodiscard]] ActorsReport report_of(const ManagerStatus& status);

/// JSON that `from_text` reads back. Unlike `to_json` it writes zeros, which scripts expect.
[[nodiscard]] std::string report_text(const ActorsReport& report);

}  // namespace keelson::detail
