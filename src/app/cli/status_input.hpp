#pragma once
#include <keelson/manifest.hpp>
#include <keelson/status.hpp>

#include <filesystem>
#include <string>
#include <vector>
#include "app/cli/command.hpp"

namespace keelson::app {

/// The flags that `status` and `wait` share, and what they name. Notes on skipped documents and
/// unused rules go to stderr. Errors are `bad_input`.
class StatusInput {
 public:
  void declare(Flags& flags);

  [[nodiscard]] Result<StatusRules> rules() const;
  [[nodiscard]] Result<std::vector<Manifest>> manifests(const StatusRules& rules) const;
  [[nodiscard]] Result<std::vector<StatusTarget>> targets(const StatusRules& rules) const;
  [[nodiscard]] const std::string& ns() const { return ns_; }

 private:
  std::vector<std::string> paths_;
  std::string ns_;
  StatusRules rules_;
  std::filesystem::path rules_file_;
  bool recursive_ = true;
};

/// Keeps exit codes 1 and 3 for verdicts: whatever else goes wrong with a cluster becomes 4.
[[nodiscard]] Error as_cluster_error(Error error);

/// The client's own complaints would repeat what the report says, so they show only if asked for.
[[nodiscard]] Logger quiet_unless_asked(const Invocation& call);

}  // namespace keelson::app
