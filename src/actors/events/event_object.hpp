#pragma once
#include <keelson/events.hpp>

#include <cstdint>
#include <string_view>

namespace keelson::detail {

/// An events.k8s.io/v1 Event that the server will take, whatever the report's names and lengths.
/// `stamp` makes its name unique.
[[nodiscard]] Object make_event(const EventReport& report, std::string_view reporter,
                                std::string_view instance, WallTime time, std::int64_t stamp);

}  // namespace keelson::detail
