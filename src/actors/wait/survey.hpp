#pragma once
#include <keelson/wait.hpp>
#include "model/status/tracker.hpp"

/// Reading without watching. All of it runs on the one strand that owns the tracker.
namespace keelson::judging {

[[nodiscard]] TrackerOptions tracker_options(const Client& client, StatusRules rules,
                                             std::string ns);

/// A target for each object that a selector matches now; none if they cannot be listed. `ns` is for
/// a target that has none.
[[nodiscard]] Task<std::vector<StatusTarget>> name_matches(Client client, StatusTarget target,
                                                           std::string ns, Duration timeout);

/// A selector that the server refuses is `bad_input`, and not worth another try.
[[nodiscard]] Error blame_selector(Error error, const Interest& interest);

/// Whether a failure to discover a kind still shows that there is a cluster to talk to.
[[nodiscard]] bool proves_contact(const Error& error);

/// Tells the tracker what one scope holds now, or why that is not known, which is also returned.
[[nodiscard]] Task<Result<void>> read_scope(Client client, Tracker* tracker, Scope scope,
                                            Interest interest);

/// Reads every target once, and then whatever may explain those that are unfinished.
[[nodiscard]] Task<Result<StatusReport>> survey(Client client, std::vector<StatusTarget> targets,
                                                TrackerOptions options);

}  // namespace keelson::judging
