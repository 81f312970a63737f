#pragma once
#include <keelson/manager.hpp>
#include "loops/authenticator/objects.hpp"

#include <string>

namespace keelson::loops::authenticator {

struct Settings {
  std::string account_id;         ///< Empty: ask the metadata service.
  std::string metadata_endpoint;  ///< Empty: there is none.
  Images images;
};

Controller add_loop(Manager& manager, Settings settings, ControllerOptions options);

}  // namespace keelson::loops::authenticator
