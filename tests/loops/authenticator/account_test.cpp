#include "loops/authenticator/account.hpp"

#include <keelson/testkit/runner.hpp>
#include "loops/authenticator/fake_metadata.hpp"
#include "support/check.hpp"

#include <boost/asio/this_coro.hpp>

namespace keelson::test::authenticator_account {
namespace {

using namespace loops::authenticator;

TEST_CASE("the account is looked up once, however many ask", "[authenticator]") {
  const testkit::Runner runner;
  FakeEc2Metadata service{runner};
  Account account{"", service.url()};
  must(runner.run([&]() -> Task<Result<void>> {
    const TaskGroup askers;
    for (int asker = 0; asker < 5; ++asker) {
      askers.spawn(co_await boost::asio::this_coro::executor, [&]() -> Task<Result<void>> {
        const auto id = co_await account.id();
        if (!id || *id != "012345678901") co_return Error{Errc::failed, "not the account"};
        co_return Result<void>{};
      });
    }
    co_return co_await askers.join();
  }));
  CHECK(must(runner.run(account.id())) == "012345678901");
  CHECK(service.requests == 2);
}

TEST_CASE("a service without sessions is asked without a token", "[authenticator]") {
  const testkit::Runner runner;
  FakeEc2Metadata service{runner};
  service.token_status = GENERATE(403, 404, 405);
  Account account{"", service.url()};
  CHECK(must(runner.run(account.id())) == "012345678901");
}

TEST_CASE("when the token never comes, the service is asked without one", "[authenticator]") {
  const testkit::Runner runner;
  FakeEc2Metadata service{runner};
  service.loses_token = true;
  Account account{"", service.url()};
  SECTION("and may answer") {
    service.token_status = 404;
    CHECK(must(runner.run(account.id())) == "012345678901");
  }
  SECTION("or may insist") {
    CHECK(contains(error_of(runner.run(account.id())).text(), "hop limit"));
  }
}

TEST_CASE("a failed look-up says why, and is tried again", "[authenticator]") {
  const testkit::Runner runner;
  FakeEc2Metadata service{runner};
  Account account{"", service.url()};
  service.token_status = 500;
  CHECK(contains(error_of(runner.run(account.id())).text(), "status 500"));
  service.token_status = 200;
  service.account = "1234";
  const Error short_id = error_of(runner.run(account.id()));
  CHECK(contains(short_id.text(), "not 12 digits"));
  CHECK_FALSE(short_id.terminal);
  service.account = "123456789012";
  CHECK(must(runner.run(account.id())) == "123456789012");
}

TEST_CASE("the service is left alone if the account is given or it is off", "[authenticator]") {
  const testkit::Runner runner;
  FakeEc2Metadata service{runner};
  Account given{"123456789012", metadata_endpoint("false", service.url())};
  CHECK(must(runner.run(given.id())) == "123456789012");
  CHECK(metadata_endpoint("", service.url()) == service.url());
  Account off{"", metadata_endpoint("TRUE", service.url())};
  CHECK(error_of(runner.run(off.id())).terminal);
  CHECK(service.requests == 0);
}

}  // namespace
}  // namespace keelson::test::authenticator_account
