#pragma once
#include <keelson/manager.hpp>
#include "loops/certificates/rules.hpp"

#include <functional>
#include <string>
#include <vector>

/// \file
/// The frame of a certificate loop. All such loops share one watch, and tell from its declared
/// fields which requests are theirs, so that others' and finished ones are never decoded.

namespace keelson::loops::certificates {

/// A request both typed and whole, so that what is written back loses no field.
struct Filed {
  Csr csr;
  Json whole;
};

/// Which requests a loop works on.
struct Interest {
  std::vector<std::string> signers;
  Standing standing = Standing::pending;
};

using Handler = std::function<Task<Result<Next>>(Filed, Context)>;

/// 20 at once, backing off from 200 ms.
[[nodiscard]] ControllerOptions default_options();

/// Declares the right to `approve` or `sign` for these signers.
void declare_signers(Manager& manager, rbac::Verb verb, const std::vector<std::string>& signers);

/// Declares the right to record Events about requests.
void declare_events(Manager& manager);

/// The loop may write what `interest.standing` calls for: an approval, or a certificate. Its
/// signers are to be declared apart, since a loop may look at more than it decides on. For each, a
/// gauge gives the age of the oldest request that waits for the loop.
Controller add_loop(Manager& manager, std::string name, ControllerOptions options,
                    Interest interest, Handler handler);

/// The object under "status", which is made if there is none.
[[nodiscard]] JsonObject& status_of(Filed& filed);
/// Adds a condition whose status is "True".
void add_condition(Filed& filed, std::string type, std::string reason, std::string message);
/// Sends the request to "approval" or "status", guarded by the version that was judged.
[[nodiscard]] Task<Result<Ignored>> store(Filed filed, std::string subresource, Context ctx);
/// What follows a `store` that failed. Losing a race with another writer is no error.
[[nodiscard]] Result<Next> after_failed_store(const Error& error, std::string_view doing);

}  // namespace keelson::loops::certificates
