#pragma once
#include <keelson/operator.hpp>
#include "api.hpp"

namespace kv {

using namespace keelson;
using v1::KeyValueStore;

/// On each member's Pod, with the name of its store.
inline constexpr const char* store_label = "kv.example.com/store";

Crd<KeyValueStore> definition();
Webhooks webhooks();
void add_controller(Manager& manager, const std::string& backup_image);

}  // namespace kv
