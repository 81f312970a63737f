#include "operator/webhooks/rotation.hpp"
#include "support/check.hpp"

namespace keelson::program {
namespace {

using std::chrono::days;
using std::chrono::minutes;

RotationTerms terms_now() {
  return {{"a.b.svc"},
          days{90},
          std::chrono::time_point_cast<WallTime::duration>(std::chrono::system_clock::now())};
}

TEST_CASE(
    "a certificate is replaced with a third of its life left, and trusted before it is served",
    "[rotation]") {
  RotationTerms terms = terms_now();
  const Generations first = rotated({}, terms);
  CHECK(pair_to_serve(first, terms, std::nullopt) == first.newest);
  terms.now += days{59};
  CHECK(rotated(first, terms) == first);

  terms.now += days{2};
  const Generations second = rotated(first, terms);
  CHECK(second.newest != first.newest);
  CHECK(test::contains(second.bundle(), first.newest.certificate));
  CHECK(pair_to_serve(second, terms, std::nullopt) == first.newest);
  CHECK(pair_to_serve(second, terms, terms.now) == first.newest);
  CHECK(time_to_next_step(second, terms, terms.now) == minutes{1});
  CHECK(pair_to_serve(second, terms, terms.now - minutes{1}) == second.newest);

  terms.now += days{30};
  CHECK(rotated(second, terms).bundle() == second.newest.certificate);
}

TEST_CASE("a certificate that cannot serve is replaced at once", "[rotation]") {
  RotationTerms terms = terms_now();
  Generations held = rotated({}, terms);
  SECTION("it lacks a host") { terms.hosts.insert("127.0.0.1"); }
  SECTION("it is damaged") { held.newest.certificate.resize(100); }
  SECTION("its key is another's") { held.newest.key = rotated({}, terms).newest.key; }
  const Generations mended = rotated(held, terms);
  CHECK(mended.newest != held.newest);
  CHECK(pair_to_serve(mended, terms, std::nullopt) == mended.newest);
}

}  // namespace
}  // namespace keelson::program
