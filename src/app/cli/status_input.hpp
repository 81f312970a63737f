#pragma once
#include <keelson/client.hpp>
#include <keelson/manifest.hpp>
#include <keelson/status.hpp>

#include <string>
#include <vector>
#include "app/cli/command.hpp"
#include "app/cli/resource_words.hpp"

namespace keelson::app {

/// What a command line asks about.
struct Wanted {
  std::vector<StatusTarget> from_manifests;
  std::vector<NamedResource> named;
  StatusSelector selector;  ///< For those of `named` that have no name.
};

/// Asks the cluster what the types are. Errors: `bad_input` for one that it does not serve.
[[nodiscard]] Task<Result<std::vector<StatusTarget>>> resolve_targets(Client client, Wanted wanted);

/// The flags that `status` and `wait` share, and what they name. Notes on skipped documents and
/// unused rules go to stderr. Errors are `bad_input`.
class StatusInput {
 public:
  void declare(Flags& flags);

  [[nodiscard]] Result<StatusRules> rules() const;
  /// For a command that has no cluster, and so can take nothing by name.
  [[nodiscard]] Result<std::vector<Manifest>> manifests(const StatusRules& rules) const;
  [[nodiscard]] Result<Wanted> wanted(const StatusRules& rules) const;
  [[nodiscard]] std::string ns() const { return selector_.all_namespaces ? "" : ns_; }

 private:
  [[nodiscard]] Result<ResourceWords> sorted_words() const;
  [[nodiscard]] Result<std::vector<Manifest>> read(const ResourceWords& words,
                                                   const StatusRules& rules) const;

  std::vector<std::string> paths_;
  std::vector<std::string> words_;
  std::string kustomization_;
  std::string ns_;
  StatusSelector selector_;
  StatusRules rules_;
  std::vector<std::string> rules_files_;
  bool recursive_ = true;
  bool all_ = false;
  bool skip_tests_ = false;
  bool no_hooks_ = false;
};

/// Keeps exit codes 1 and 3 for verdicts: whatever else goes wrong with a cluster becomes 4.
[[nodiscard]] Error as_cluster_error(Error error);

/// The client's own complaints would repeat what the report says, so they show only if asked for.
[[nodiscard]] Logger quiet_unless_asked(const Invocation& call);

}  // namespace keelson::app
