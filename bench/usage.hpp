#pragma once
#include <keelson/time.hpp>

#include <cstddef>

namespace keelson::bench {

/// User and system time of all the threads of a process; 0 is this one.
[[nodiscard]] Duration cpu_time(int pid = 0);

[[nodiscard]] std::size_t resident_bytes();
[[nodiscard]] std::size_t peak_resident_bytes();

}  // namespace keelson::bench
