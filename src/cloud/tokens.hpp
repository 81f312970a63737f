#pragma once
#include "cloud/metadata.hpp"

#include <filesystem>
#include <string>

/// \file
/// Sources of OAuth access tokens. Each token is reused until ten seconds before it expires.

namespace keelson::cloud {

/// Those of the VM's own service account.
[[nodiscard]] Tokens metadata_tokens(Metadata metadata, const Environment& environment);

/// Those that `url` gives in exchange for `own` when it is sent `body`, at most thrice a minute.
[[nodiscard]] Tokens exchanged_tokens(Tokens own, const Endpoint& url, std::string body,
                                      const Environment& environment);

/// Application Default Credentials: those of the key file, else of the one that
/// $GOOGLE_APPLICATION_CREDENTIALS names, else the VM's. Errors: `bad_input`, naming the file.
[[nodiscard]] Result<Tokens> default_tokens(std::filesystem::path key_file, Metadata metadata,
                                            const Environment& environment);

}  // namespace keelson::cloud
