#pragma once
#include <keelson/testkit/control_plane.hpp>

#include "support/paths.hpp"

namespace keelson::test {

/// This test program's control plane, with an audit log, started on first use. Tests share it, so
/// each uses names of its own.
inline testkit::ControlPlane& cluster() {
  static testkit::ControlPlane shared{{.audit = true}};
  return shared;
}

/// `keelson ARGS`, as the administrator of `cluster()` unless ARGS name another kubeconfig.
inline testkit::Command keelson_command(std::vector<std::string> args, std::string input = {}) {
  args.insert(args.begin(), keelson_program());
  return {.args = std::move(args),
          .input = std::move(input),
          .env = {{"KUBECONFIG", cluster().kubeconfig()}}};
}

}  // namespace keelson::test
