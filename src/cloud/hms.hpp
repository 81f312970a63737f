#pragma once
#include "cloud/webhook.hpp"

#include <set>
#include <string>

/// \file
/// The two calls of GKE's Hosted Master Service.

namespace keelson::cloud {

/// Whether the Kubernetes service account may act as the Google one.
/// Errors: `malformed` for an answer that is about some other pair; those of `Webhook`.
[[nodiscard]] Task<Result<bool>> authorize_mapping(Webhook hms, Key account, std::string email);

/// Gives the service the whole set of Google service accounts that a node's Pods use.
[[nodiscard]] Task<Result<void>> sync_node(Webhook hms, std::string node, std::string zone,
                                           std::set<std::string> emails, Context ctx);

}  // namespace keelson::cloud
