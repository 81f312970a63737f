#include "soak/faults.hpp"

#include <keelson/kinds/coordination.hpp>

#include <thread>
#include "soak/soak.hpp"

namespace keelson::test::soak {
namespace {

void kill_server(Soak& soak) {
  soak.world.admin.cluster.kill();
  std::this_thread::sleep_for(soak.pace.fault / 2);
  soak.world.admin.cluster.restart();
  // The workload is back at once, while the watchers are still backing off.
  soak.work_for(soak.pace.fault / 2);
}

void stall_connections(Soak& soak) {
  soak.keelson.relay().stall();
  soak.work_for(soak.pace.fault);
  soak.keelson.relay().resume();
}

void black_hole_connections(Soak& soak) {
  soak.keelson.relay().stall();
  soak.work_for(soak.pace.fault);
  soak.keelson.relay().forget_connections();
  soak.keelson.relay().resume();
}

void revoke_rights(Soak& soak) {
  const auto refusals = [&] { return soak.keelson.responses()["403"]; };
  const std::size_t before = refusals();
  soak.keelson.revoke_rights();
  soak.work_until("keelson to be refused", [&] { return refusals() > before; });
  soak.work_for(soak.pace.fault / 2);
  // An open watch is not authorised again, so only now do the watchers lose their rights too.
  soak.keelson.relay().close_connections();
  soak.work_for(soak.pace.fault / 2);
  soak.keelson.restore_rights();
}

void rotate_credentials(Soak& soak) {
  soak.world.authority.rotate();
  const std::string old = soak.keelson.rotate_token();
  soak.work_until("the old token to be refused", [&] { return !soak.keelson.is_accepted(old); });
}

/// Another replica takes a seat, and never the shards that are given up for it.
void hand_over_shards(Soak& soak) {
  const Admin& admin = soak.world.admin;
  const auto exists = [&](const std::string& lease) {
    return !admin.find(kind_of<Lease>(), {"keelson", lease}).is_null();
  };
  const std::string seat = exists("soak-replica-0") ? "soak-replica-1" : "soak-replica-0";
  admin.apply(Lease{
      .metadata = {.name = seat, .ns = "keelson", .labels = {{"keelson.dev/election", "soak"}}},
      .spec = {.holder_identity = "another", .lease_duration_seconds = 600}});
  soak.work_until("a shard to be given up", [&] { return !exists("soak-shard-3"); });
  soak.work_for(soak.pace.fault);
  admin.remove(kind_of<Lease>(), {"keelson", seat});
}

}  // namespace

std::vector<Fault> all_faults() {
  return {{"API server killed", kill_server},
          {"connections stalled", stall_connections},
          {"rights revoked", revoke_rights},
          {"token and CA rotated", rotate_credentials},
          {"shards handed over", hand_over_shards},
          {"connections black-holed", black_hole_connections, true}};
}

}  // namespace keelson::test::soak
