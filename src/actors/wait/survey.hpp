#pragma once
#include <keelson/wait.hpp>
#include "model/status/tracker.hpp"

/// Reading without watching. All of it runs on the one strand that owns the tracker.
namespace keelson::judging {

[[nodiscard]] TrackerOptions tracker_options(const Client& client, StatusRules rules,
                                             std::string ns);

/// Whether a failure to discover a kind still shows that there is a cluster to talk to.
[[nodiscard]] bool proves_contact(const Error& error);

/// Tells the tracker what one scope holds now, or why that is not known, which is also returned.
[[nodiscard]] Task<Result<void>> read_scope(Client client, Tracker* tracker, Scope scope,
                                            Interest interest);

/// Reads every target once, and then whatever may explain those that are unfinished.
[[nodiscard]] Task<Result<StatusReport>> survey(Client client, std::vector<StatusTarget> targets,
                                                TrackerOptions options);

}  // namespace keelson::judging
