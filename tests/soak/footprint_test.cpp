#include "soak/footprint.hpp"

#include <unistd.h>

#include <fstream>
#include "support/catch.hpp"

namespace keelson::test::soak {
namespace {

TEST_CASE("growth after the warm-up is a leak, and a passing peak is not", "[footprint]") {
  using Leaks = std::vector<std::string>;
  const auto ending_with = [](std::vector<Sample> last) {
    return leaks_in({footprint_of({{9000, 5}}), footprint_of({{20000, 30}}), footprint_of(last)});
  };
  CHECK(ending_with({{21024, 50}}).empty());
  CHECK(ending_with({{20000, 90}, {50000, 30}, {20000, 90}}).empty());
  CHECK(ending_with({{21025, 30}}) == Leaks{"RSS grew from 20000 to 21025 KiB"});
  CHECK(ending_with({{20000, 51}}) == Leaks{"descriptors grew from 30 to 51"});
}

TEST_CASE("a sample sees an open file and touched memory", "[footprint]") {
  const Sample before = sample_process(::getpid());
  const std::ifstream file{"/dev/null"};
  const std::vector<char> memory(std::size_t{64} << 20U, 'x');
  const Sample after = sample_process(::getpid());
  CHECK(after.descriptors == before.descriptors + 1);
  CHECK(after.rss_kib > before.rss_kib + memory.size() / 2048);
}

}  // namespace
}  // namespace keelson::test::soak
