#pragma once
#include <keelson/time.hpp>

#include <functional>

namespace keelson::testkit {

/// How long the kit waits for anything by default. Only a failing test waits that long.
inline constexpr Duration patience = std::chrono::seconds{90};

/// Asks `condition` again and again, on this thread, until it holds or `limit` has passed.
/// Throws at once if an operator under test has failed, such as by a call that it did not declare.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, Duration limit = patience);

/// Whether `condition` holds each time it is asked throughout `period`.
[[nodiscard]] bool consistently(const std::function<bool()>& condition, Duration period);

}  // namespace keelson::testkit
