#include <keelson/testkit/manual_clock.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "cloud/compute.hpp"
#include "cloud/gce_conf.hpp"
#include "cloud/retry_plan.hpp"
#include "cloud/tokens.hpp"
#include "cloud/webhook.hpp"
#include "identity_support/mock_google.hpp"
#include "identity_support/requests.hpp"

namespace keelson::test {
namespace {

using namespace std::chrono_literals;
using testkit::eventually;

TEST_CASE("gce.conf reads as git-config does, however it was saved", "[gce-conf]") {
  const testkit::TempDir dir;
  const auto file =
      dir.write("gce.conf",
                "\xEF\xBB\xBF; note\r\n[Global] # here\r\n  Project-ID = a:p  ; why\r\n"
                "node-tags = x\r\nnode-tags = y\r\nmultizone\r\n"
                "token-url = https://t/\\\r\nx\r\n"
                R"(token-body = "{\"a\":\"#; \\\t\"}")"
                "\r\n[global \"other\"]\r\nproject-id = not-this");
  CHECK(must(cloud::read_gce_conf(file)) ==
        cloud::GceConf{"a:p", "https://t/x", "{\"a\":\"#; \\\t\"}"});

  const Pairs rows{{"a = b", "f:1: a setting must follow a section, such as [global]"},
                   {"[global", "f:1: a section's name must stand alone between [ and ]"},
                   {"[global]\n\na = \"b", "f:3: a quoted value is not closed"},
                   {"[global]\nproject-id: p", "f:2: expected NAME = VALUE"},
                   {"[global]\na = \\x", R"(f:2: a backslash must be followed by ", \, n or t)"}};
  for (const auto& [text, problem] : rows)
    CHECK(error_of(cloud::parse_gce_conf(text, "f")).text() == problem);
  const auto huge = dir.write("huge.conf", std::string(limits::config_bytes + 1, '\n'));
  CHECK(error_of(cloud::read_gce_conf(huge)).message == "larger than the limit of 1 MiB");
}

TEST_CASE("an endpoint is https, or http on loopback", "[endpoint]") {
  CHECK(must(cloud::Endpoint::parse("https://h:1/a%20b?c=d")).target("e=f") == "/a%20b?c=d&e=f");
  CHECK(must(cloud::Endpoint::parse("http://[::1]:1")).origin == "http://[::1]:1");
  for (const char* bad :
       {"http://example.com", "http://127.0.0.1.example.com", "h/x", "https://u:p@h", ""}) {
    CHECK(cloud::Endpoint::parse(bad).is(Errc::bad_input));
  }
}

TEST_CASE("names of VMs, groups and regions are read whole", "[instance]") {
  CHECK(cloud::InstanceRef::from_provider_id("gce://p/z/n") == cloud::InstanceRef{"p", "z", "n"});
  for (const char* bad : {"", "gce://p/z", "gce://p/z/n/x", "gce://p//n", "aws://p/z/n"}) {
    CHECK_FALSE(cloud::InstanceRef::from_provider_id(bad).has_value());
  }
  CHECK(cloud::Group::from_url("a/b/c").is(Errc::malformed));
  CHECK(cloud::lies_in("europe-west1-b", "europe-west1"));
  CHECK_FALSE(cloud::lies_in("europe-west10-a", "europe-west1"));
  CHECK(cloud::region_of("europe").is(Errc::bad_input));
  CHECK(cloud::api_target("", {"a", ".."}).is(Errc::not_found));
  for (const char* bad : {R"("18446744073709551616")", R"("-1")", R"("1x")", "1.5"}) {
    CHECK(from_text<cloud::InstanceId>(bad).is(Errc::malformed));
  }
}

TEST_CASE("a webhook call is tried five times on overload, and once otherwise", "[webhook]") {
  const auto waits = [](const Result<HttpResponse>& outcome) {
    std::vector<Duration> all;
    cloud::RetryPlan plan;
    while (const auto wait = plan.after(outcome)) all.push_back(*wait);
    return all;
  };
  const std::vector<Duration> usual{500ms, 750ms, 1125ms, 1687500us};
  for (const int status : {429, 500, 502}) CHECK(waits(HttpResponse{.status = status}) == usual);
  for (const int status : {200, 403, 503}) CHECK(waits(HttpResponse{.status = status}).empty());
  CHECK(waits(Error{Errc::disconnected, ""}) == usual);
  CHECK(waits(Error{Errc::not_leader, ""}).empty());
  CHECK(waits(HttpResponse{.status = 409, .headers = {{"Retry-After", "2"}}}) == usual);
  const auto asked = waits(HttpResponse{.status = 503, .headers = {{"Retry-After", "2"}}});
  CHECK(asked.size() == 54);
  CHECK(asked.front() == 2s);
}

struct Clients {
  Clients() { google.put(vm_path, R"({"id": "7"})"); }
  Result<cloud::Instance> get() const { return runner.run(compute.instance({"p", "z", "n1"})); }

  MockGoogle google;
  testkit::Runner runner{2};
  std::string vm_path = MockGoogle::vm_path("z", "n1");
  std::shared_ptr<testkit::ManualClock> clock = std::make_shared<testkit::ManualClock>();
  cloud::Environment environment{.clock = clock};
  cloud::Metadata metadata{google.host(), environment};
  cloud::Tokens tokens =
      cloud::exchanged_tokens(cloud::metadata_tokens(metadata, environment),
                              must(cloud::Endpoint::parse(google.url() + "/exchange")),
                              MockGoogle::token_body, environment);
  cloud::Endpoint base = must(cloud::Endpoint::parse(google.url() + "/compute/v1"));
  cloud::Compute compute{base, tokens, environment};
};

TEST_CASE_METHOD(Clients, "callers share one token until ten seconds before it expires",
                 "[tokens]") {
  google.put("/exchange", fmt::format(R"({{"accessToken": "project-token", "expireTime": "{}"}})",
                                      format_time(clock->wall_time() + 1h)));
  google.slow("/exchange", 50ms);
  std::vector<testkit::Background> callers;
  callers.reserve(8);
  for (int count = 0; count < 8; ++count) {
    callers.push_back(runner.start([this]() -> Task<Result<void>> {
      const auto token = co_await tokens->get();
      if (!token) co_return token.error();
      co_return Result<void>{};
    }));
  }
  for (const auto& caller : callers) must(caller.join());
  clock->advance(1h - 11s);
  must(get());
  CHECK(google.calls("/exchange") == 1);
  clock->advance(1s);
  must(get());
  CHECK(google.calls("/exchange") == 2);
  CHECK(google.calls(MockGoogle::token_path) == 2);
}

TEST_CASE_METHOD(Clients, "a refused token is replaced, at most three times at once", "[tokens]") {
  google.fail(vm_path, 401, 3);
  for (int count = 0; count < 3; ++count) CHECK(error_of(get()).http_status == 401);
  const auto fourth = runner.start([this]() -> Task<Result<void>> {
    const auto vm = co_await compute.instance({"p", "z", "n1"});
    if (!vm) co_return vm.error();
    co_return Result<void>{};
  });
  REQUIRE(eventually([&] { return clock->pending_alarms() == 1; }));
  CHECK(google.calls("/exchange") == 3);
  clock->advance(21s);
  must(fourth.join());
  CHECK(google.calls("/exchange") == 4);
}

TEST_CASE_METHOD(Clients, "only Compute's own 404 means that there is no VM", "[compute]") {
  google.fail("/exchange", 404, 1);
  CHECK(get().is(Errc::unauthorized));
  google.fail(vm_path, 404, 1);
  CHECK(get().is(Errc::not_found));
  for (const char* reply : {"", "{}", "[]", R"({"id": "x"})"}) {
    google.put(vm_path, reply);
    CHECK(get().is(Errc::malformed));
  }
}

TEST_CASE_METHOD(Clients, "lists follow their pages, and neither a loop nor silence lasts",
                 "[compute]") {
  CHECK(must(runner.run(compute.zones("p"))).size() == 4);
  google.put("/compute/v1/projects/p/zones", R"({"nextPageToken": "again"})");
  CHECK(runner.run(compute.zones("p")).is(Errc::malformed));
  google.slow(vm_path, 1h);
  const cloud::Compute hasty{base, tokens, {.timeout = 50ms}};
  CHECK(runner.run(hasty.instance({"p", "z", "n1"})).is(Errc::timed_out));
}

TEST_CASE_METHOD(Clients, "a webhook keeps to its rate", "[webhook]") {
  google.put("/sign", "yes");
  const auto webhook = must(cloud::Webhook::create({.server = google.url() + "/sign"}, nullptr,
                                                   Rate{.per_second = 5, .burst = 1}, environment));
  CHECK(must(runner.run(webhook.ask("{}"))) == "yes");
  const auto second = runner.start([&]() -> Task<Result<void>> {
    const auto answer = co_await webhook.ask("{}");
    if (!answer) co_return answer.error();
    co_return Result<void>{};
  });
  REQUIRE(eventually([&] { return clock->pending_alarms() == 1; }));
  CHECK(google.calls("/sign") == 1);
  clock->advance(201ms);
  must(second.join());
}

TEST_CASE_METHOD(Clients, "a key file is traded for a token, and the metadata server is left alone",
                 "[tokens]") {
  const testkit::TempDir dir;
  google.put("/oauth", R"({"access_token": "granted", "expires_in": 60})");
  const auto form_sent_for = [&](JsonObject file) {
    file["token_uri"] = google.url() + "/oauth";
    const auto source =
        must(cloud::default_tokens(dir.write("key.json", to_text(file)), metadata, environment));
    CHECK(must(runner.run(source->get())) == "granted");
    return ServerRequest{.target = "/?" + google.bodies("/oauth").back()};
  };
  CHECK(form_sent_for({{"type", "authorized_user"}, {"refresh_token", "a&b"}})
            .query("refresh_token") == "a&b");

  std::string jwt = form_sent_for({{"type", "service_account"},
                                   {"client_email", "a@p"},
                                   {"private_key", private_pem(rsa_key())}})
                        .query("assertion")
                        .value();
  const std::string message = jwt.substr(0, jwt.rfind('.'));
  std::ranges::replace(jwt, '-', '+');
  std::ranges::replace(jwt, '_', '/');
  CHECK(pki::verify_rsa_sha256(rsa_key(), message,
                               must(decode_base64(jwt.substr(message.size() + 1)))));
  const Json claims =
      json(must(decode_base64(jwt.substr(0, message.size()).substr(jwt.find('.') + 1))));
  CHECK(string_at(claims, "/iss") == "a@p");
  CHECK(contains(string_at(claims, "/scope"), "cloud-platform https://"));
  CHECK(google.calls(MockGoogle::metadata) == 0);
  CHECK(cloud::default_tokens(dir.write("bad.json", "{}"), metadata, environment)
            .is(Errc::bad_input));
}

}  // namespace
}  // namespace keelson::test
