#include "actors/reconcile/apply_history.hpp"

#include "support/check.hpp"

#include <set>

namespace keelson::test {
namespace {

std::size_t effect_of(const std::string& spec) {
  return detail::hash_of_effect(json("{}"), json(R"({"spec":)" + spec + '}'), {});
}

TEST_CASE("an apply's effect differs with any value, but not with an old server's null time",
          "[apply]") {
  const std::vector<std::string> specs{"{}",
                                       "[]",
                                       "null",
                                       R"({"a":null})",
                                       R"({"a":[]})",
                                       R"({"a":1})",
                                       R"({"a":"1"})",
                                       R"({"a":{"b":1}})",
                                       R"({"a":{},"b":1})",
                                       "[[1],2]",
                                       "[[1,2]]",
                                       R"({"creationTimestamp":"now"})"};
  std::set<std::size_t> effects;
  for (const std::string& spec : specs) effects.insert(effect_of(spec));
  CHECK(effects.size() == specs.size());
  CHECK(effect_of(R"({"metadata":{"name":"a","creationTimestamp":null}})") ==
        effect_of(R"({"metadata":{"name":"a"}})"));
}

}  // namespace
}  // namespace keelson::test
