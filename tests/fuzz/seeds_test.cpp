#include "fuzz/target.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>

namespace keelson::fuzz {

TEST_CASE("each target's properties hold for its seeds, whole and cut short", "[fuzz]") {
  const auto seeds = test::source_root() / "tests/fuzz/seeds";
  REQUIRE(std::distance(std::filesystem::directory_iterator{seeds}, {}) == std::ssize(targets()));
  for (const auto& [name, target] : targets()) {
    for (const auto& seed : std::filesystem::directory_iterator{seeds / name}) {
      std::ifstream file{seed.path(), std::ios::binary};
      for (std::string input{std::istreambuf_iterator{file}, {}}; !input.empty();
           input.pop_back()) {
        const std::size_t length = input.size();
        CAPTURE(seed.path(), length);
        REQUIRE_NOTHROW(target(input));
      }
    }
  }
}

}  // namespace keelson::fuzz
