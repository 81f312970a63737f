#include "model/status/hooks.hpp"

#include <keelson/text.hpp>

#include <sstream>
#include <string>

namespace keelson::judging {

HelmHook helm_hook_of(const Json& manifest) {
  HelmHook hook = HelmHook::none;
  std::istringstream events{lower_case(string_at(manifest, "/metadata/annotations/helm.sh~1hook"))};
  for (std::string event; std::getline(events, event, ',');) {
    // Older charts say test-success or test-failure.
    if (trim(event).starts_with("test")) return HelmHook::test;
    hook = HelmHook::other;
  }
  return hook;
}

}  // namespace keelson::judging
