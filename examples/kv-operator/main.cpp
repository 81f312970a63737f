#include "kv.hpp"

int main(int argc, char** argv) {
  const keelson::Flag<std::string> backup_image{"backup-image", "kv-backup:1", "Takes the backups"};
  return keelson::run_operator(
      {.name = "kv-operator",
       .definitions = {kv::definition()},
       .controllers =
           [&](keelson::Manager& manager) { kv::add_controller(manager, *backup_image); },
       .webhooks = kv::webhooks(),
       .flags = {backup_image}},
      argc, argv);
}
