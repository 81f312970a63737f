#include "model/entry/entry_builder.hpp"
#include "support/check.hpp"

#include <fmt/format.h>

#include <random>
#include <set>

namespace keelson::test {
namespace {

std::string noise(std::size_t seed, std::size_t bytes) {
  std::mt19937_64 random{seed};
  std::string text;
  while (text.size() < bytes) text += fmt::format("{:x}", random());
  return text;
}

/// 3 kB of it are its workload's, and 300 bytes its own.
std::string pod_text(std::size_t number, std::size_t workload, std::optional<std::size_t> owner) {
  return fmt::format(
      R"({{"kind":"Pod","metadata":{{"name":"p{0}","uid":"u{0}","labels":{{"app":"{1}"}}{2}}},)"
      R"("spec":"{3}","status":"{4}"}})",
      number, noise(workload, 60),
      owner ? fmt::format(R"(,"ownerReferences":[{{"kind":"ReplicaSet","uid":"o{}"}}])", *owner)
            : "",
      noise(workload, 3000), noise(~number, 300));
}

/// The average size of the entries of 2,000 Pods, each of which must read back.
std::size_t fill(detail::EntryBuilder& builder,
                 const std::function<std::string(std::size_t)>& text_of) {
  std::vector<Ref<Entry>> entries;
  std::size_t bytes = 0;
  for (std::size_t number = 0; number < 2000; ++number) {
    const std::string text = text_of(number);
    builder.scan_object({text});
    bytes += entries.emplace_back(builder.make())->bytes();
  }
  for (std::size_t number = 0; number < entries.size(); ++number) {
    const Object wanted{json(text_of(number))};
    const Entry& entry = *entries[number];
    if (must(entry.as()) != wanted || entry.labels() != must(wanted.metadata()).labels ||
        entry.owners().size() != must(wanted.metadata()).owner_references.size()) {
      FAIL("Pod " << number << " has changed");
    }
  }
  return bytes / entries.size();
}

TEST_CASE("siblings cost little more than what is their own, in any order", "[compressor]") {
  const bool interleaved = GENERATE(true, false);
  detail::EntryBuilder builder{{.kind = {"v1", "Pod"}}};
  CHECK(fill(builder, [&](std::size_t number) {
          const std::size_t workload = interleaved ? number % 40 : number / 50;
          return pod_text(number, workload, workload);
        }) < 560);
}

TEST_CASE("a cache whose workloads have been replaced is nearly as small as a fresh one",
          "[compressor]") {
  const auto owners = GENERATE(as<std::string>{}, "none", "the same", "new");
  const auto generation = [&](std::size_t nth) {
    return [&owners, nth](std::size_t number) {
      const std::size_t workload = (nth * 3) + (number % 3);
      const std::size_t owner = owners == "new" ? workload : number % 3;
      return pod_text(number, workload, owners == "none" ? std::nullopt : std::optional{owner});
    };
  };
  detail::EntryBuilder aged{{.kind = {"v1", "Pod"}}};
  for (std::size_t nth = 0; nth < 4; ++nth) fill(aged, generation(nth));
  const auto latest = generation(4);
  fill(aged,
       [&](std::size_t number) { return number < 1500 ? generation(3)(number) : latest(number); });
  detail::EntryBuilder fresh{{.kind = {"v1", "Pod"}}};
  INFO("owners: " << owners);
  CHECK(fill(aged, latest) * 100 <= fill(fresh, latest) * 105);
}

TEST_CASE("an only child gets no sample of its own, however often it changes", "[compressor]") {
  detail::Compressor compressor{std::make_shared<detail::EntryFormat>()};
  std::set<Ref<detail::EntrySchema>> schemas;
  for (std::size_t change = 0; change < 3000; ++change) {
    const std::string only = std::to_string(change % 100);
    const std::string text = noise(0, 1500) + noise(1 + change, 1500);
    schemas.insert(compressor.compress(text, {.uid = only, .owners = only}).schema);
  }
  CHECK(schemas.size() <= 12);
}

}  // namespace
}  // namespace keelson::test
