#pragma once
#include "bench/common/measurement.hpp"

namespace keelson::bench {

/// Passes `messages` numbers in all to `actors` bare actors, each from a sender on a strand of its
/// own that waits for room in the mailbox. Throws if one arrives out of turn.
[[nodiscard]] Measurement pass_messages(std::uint64_t messages, std::size_t actors,
                                        std::size_t threads);

}  // namespace keelson::bench
