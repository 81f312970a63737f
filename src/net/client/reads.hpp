#pragma once
#include "net/client/client_core.hpp"

namespace keelson::detail {

/// The JSON of each object of one consistent list, which starts again if it expires or breaks off.
[[nodiscard]] Task<Result<std::vector<std::string>>> list_objects(std::shared_ptr<ClientCore> core,
                                                                  Kind kind, ListOptions options);

}  // namespace keelson::detail
