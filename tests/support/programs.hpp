#pragma once
#include <keelson/testkit/process.hpp>
#include "support/check.hpp"

#include <cstdlib>

namespace keelson::test {

/// A program on PATH or in this folder of keelson's cache. If there is none, this says that the
/// test is skipped; when CI is set, it fails the test instead.
inline std::optional<std::filesystem::path> optional_program(const std::string& name,
                                                             const std::string& cache_folder) {
  if (auto found = testkit::find_program(name)) return found;
  if (const char* cache = std::getenv("KEELSON_CACHE")) {
    auto found = testkit::find_program(std::filesystem::path{cache} / cache_folder / name);
    if (found) return found;
  }
  if (std::getenv("CI") != nullptr) FAIL(name << " is missing, and CI must not skip its test");
  WARN("skipped: " << name << " is not installed");
  return std::nullopt;
}

}  // namespace keelson::test
