#include "paths.hpp"

#include <cstdlib>
#include <iostream>
#include <stdexcept>

namespace keelson::test {

std::filesystem::path source_root() { return KEELSON_SOURCE_DIR; }

std::filesystem::path keelson_program() { return KEELSON_BINARY_DIR "/keelson"; }

std::optional<std::filesystem::path> upstream_data(std::string_view name) {
  const auto file = source_root().parent_path() / "shared/data" / name;
  if (std::filesystem::exists(file)) return file;
  if (std::getenv("CI") != nullptr) {
    throw std::runtime_error{"CI must run the tests on upstream data, but " + file.string() +
                             " is missing"};
  }
  std::cout << "skipped: the test needs " << file.string() << '\n';
  return std::nullopt;
}

}  // namespace keelson::test
