#include <keelson/kinds/apps.hpp>
#include "support/check.hpp"

namespace keelson::describe_check_test {
namespace {

using detail::forgets_a_member;

struct Complete {
  ObjectMeta metadata;
  std::optional<std::string> note;
  std::optional<IntOrString> port;
  Quantity size;
  Json extra;
};
BOOST_DESCRIBE_STRUCT(Complete, (), (extra, metadata, note, port, size))

struct Forgetful {
  ObjectMeta metadata;
  std::optional<std::string> note;
  Quantity size;
  Json extra;
};
BOOST_DESCRIBE_STRUCT(Forgetful, (), (metadata, size, extra))

struct Deliberate {
  int kept = 0;
  int scratch = 0;
  static constexpr std::size_t undescribed_members = 1;
};
BOOST_DESCRIBE_STRUCT(Deliberate, (), (kept))

struct DeliberateAndForgetful {
  int kept = 0;
  int scratch = 0;
  int forgotten = 0;
  static constexpr std::size_t undescribed_members = 1;
};
BOOST_DESCRIBE_STRUCT(DeliberateAndForgetful, (), (kept))

struct Tag {};
struct Derived : Tag, Complete {
  int more = 0;
};
BOOST_DESCRIBE_STRUCT(Derived, (Complete), (more))

struct ListsInherited : Taint {
  int more = 0;
};
BOOST_DESCRIBE_STRUCT(ListsInherited, (), (key, value, effect, more))

struct ForgetsItsBase : Complete {
  int more = 0;
};
BOOST_DESCRIBE_STRUCT(ForgetsItsBase, (), (more))

struct OnForgetfulBase : Forgetful {};
BOOST_DESCRIBE_STRUCT(OnForgetfulBase, (Forgetful), ())

struct Constructed {
  Constructed() = default;
  Constructed(int first, int second) : sum(first + second) {}
  int sum = 0;
};
BOOST_DESCRIBE_STRUCT(Constructed, (), (sum))

TEST_CASE("a member that a description leaves out is found", "[codec]") {
  CHECK(forgets_a_member<Forgetful>());
  CHECK(forgets_a_member<DeliberateAndForgetful>());
  CHECK(forgets_a_member<ForgetsItsBase>());
  CHECK(forgets_a_member<OnForgetfulBase>());
}

TEST_CASE("a description that is whole, or says what it omits, passes", "[codec]") {
  CHECK_FALSE(forgets_a_member<Complete>());
  CHECK_FALSE(forgets_a_member<Deliberate>());
  CHECK_FALSE(forgets_a_member<Derived>());
  CHECK_FALSE(forgets_a_member<ListsInherited>());
  CHECK_FALSE(forgets_a_member<Constructed>());
  CHECK_FALSE(forgets_a_member<ObjectMeta>());
  CHECK_FALSE(forgets_a_member<Deployment>());
}

}  // namespace
}  // namespace keelson::describe_check_test
