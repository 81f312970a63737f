#pragma once
#include <keelson/client.hpp>
#include <keelson/testkit/control_plane.hpp>
#include <keelson/testkit/runner.hpp>

#include "support/check.hpp"

namespace keelson::test::soak {

/// The control plane, and blocking calls that go straight to it as its administrator. They ride
/// out the moments after a restart in which it does not yet serve everything.
class Admin {
 public:
  /// Repeats `call` until it succeeds or fails with `accepted`, and throws if it never does.
  template <class Call>
  auto insist(Call call, std::optional<Errc> accepted = {}) const {
    decltype(runner.run(call())) outcome = Error{};
    const auto done = [&] {
      outcome = runner.run(call());
      return outcome || outcome.error().code == accepted;
    };
    if (!testkit::eventually(done)) throw std::runtime_error{outcome.error().text()};
    return outcome;
  }

  /// Null if there is no such object.
  [[nodiscard]] Json find(const Kind& kind, const Key& key) const {
    const auto found = insist([&] { return client.get(kind, key); }, Errc::not_found);
    return found ? found->json : Json{};
  }

  [[nodiscard]] std::vector<Object> list(const Kind& kind, const ListOptions& which) const {
    return must(insist([&] { return client.list(kind, which); }));
  }

  template <class T>
  T apply(const T& object) const {
    return must(insist([&] { return client.apply(object); }));
  }

  void remove(const Kind& kind, const Key& key) const {
    std::ignore = insist([&] { return client.remove(kind, key, {.grace_period_seconds = 0}); },
                         Errc::not_found);
  }

  testkit::ControlPlane cluster;
  testkit::Runner runner;
  Client client =
      must(Client::create(runner.executor(), cluster.config(), {.field_manager = "soak"}));
};

}  // namespace keelson::test::soak
