#pragma once
#include <keelson/http_server.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include "support/check.hpp"

namespace keelson::test {

/// Google's side, on loopback: the metadata server, the token exchange, Compute, Container, the
/// signer and both HMS calls. A request with the wrong method, token, header or query fails the
/// test. A path that nothing was put at is a 404.
class MockGoogle {
 public:
  using Answer = std::function<ServerResponse(const ServerRequest&)>;

  static constexpr const char* metadata = "/computeMetadata/v1/instance/";
  static constexpr const char* token_path =
      "/computeMetadata/v1/instance/service-accounts/default/token";
  static constexpr const char* cluster_path =
      "/container/v1/projects/p/locations/europe-west1-b/clusters/c";
  static constexpr const char* token_body = R"({"projectNumber":1,"clusterId":"c"})";

  MockGoogle() {
    put(token_path, R"({"access_token": "vm-token", "expires_in": 3600})");
    put("/exchange", R"({"accessToken": "project-token", "expireTime": "2999-01-01T00:00:00Z"})");
    put(std::string{metadata} + "attributes/cluster-name", "c");
    put(std::string{metadata} + "attributes/cluster-location", "europe-west1-b");
    put(std::string{metadata} + "attributes/gke-api-endpoint", url() + "/container/");
    pages("/compute/v1/projects/p/zones", "items",
          {R"({"name": "europe-west10-a"}, {"name": "europe-west1-c"})",
           R"({"name": "europe-west1-b"}, {"name": "us-east1-b"})"});
  }
  MockGoogle(const MockGoogle&) = delete;
  MockGoogle& operator=(const MockGoogle&) = delete;
  ~MockGoogle() {
    const std::scoped_lock lock{mutex_};
    CAPTURE(complaints_);
    CHECK(complaints_.empty());
  }

  std::string url() const { return server_.url(); }
  std::string host() const { return fmt::format("127.0.0.1:{}", server_.port()); }

  static std::string vm_path(const std::string& zone, const std::string& name) {
    return fmt::format("/compute/v1/projects/p/zones/{}/instances/{}", zone, name);
  }
  static ServerResponse failure(int status) {
    return ServerResponse::json(status, R"({"error": {"code": 0, "message": "not now"}})");
  }

  void on(const std::string& path, Answer answer) {
    const std::scoped_lock lock{mutex_};
    answers_[path] = std::move(answer);
  }
  void put(const std::string& path, const std::string& body) {
    on(path, [body](const ServerRequest&) { return ServerResponse::json(200, body); });
  }
  /// A list under `member`, with these elements on each page.
  void pages(const std::string& path, const std::string& member, std::vector<std::string> lists) {
    on(path, [member, lists = std::move(lists)](const ServerRequest& request) {
      const std::size_t page = std::stoul(request.query("pageToken").value_or("+&0").substr(2));
      const std::string next = page + 1 < lists.size() ? fmt::format("+&{}", page + 1) : "";
      return ServerResponse::json(200, fmt::format(R"({{"{}": [{}], "nextPageToken": "{}"}})",
                                                   member, lists.at(page), next));
    });
  }
  /// The next `times` requests for the path get this status.
  void fail(const std::string& path, int status, int times = 1'000'000) {
    const std::scoped_lock lock{mutex_};
    faults_[path] = {status, times};
  }
  void mend(const std::string& path) { fail(path, 0, 0); }
  /// Answers for the path come this late.
  void slow(const std::string& path, Duration delay) {
    const std::scoped_lock lock{mutex_};
    delays_[path] = delay;
  }

  /// The bodies of the requests whose path has `part` in it, oldest first.
  std::vector<std::string> bodies(const std::string& part) const {
    const std::scoped_lock lock{mutex_};
    std::vector<std::string> found;
    for (const ServerRequest& request : requests_) {
      if (contains(request.path(), part)) found.push_back(request.body);
    }
    return found;
  }
  std::size_t calls(const std::string& part) const { return bodies(part).size(); }

 private:
  void inspect(const ServerRequest& request) {
    const std::string path{request.path()};
    const auto want = [&](bool holds, const std::string& what) {
      if (!holds) complaints_.push_back(request.target + " needs " + what);
    };
    const auto header = [&](const char* name) {
      return find_header(request.headers, name).value_or("");
    };
    want(contains(header("User-Agent"), "gcp-controller-manager"), "the program's name");
    const bool api = path.starts_with("/compute/") || path.starts_with("/container/");
    const bool reads =
        path.starts_with(metadata) || (api && !path.ends_with("/listManagedInstances"));
    want(request.method == (reads ? Method::get : Method::post), "another method");
    if (path.starts_with(metadata)) {
      want(header("Metadata-Flavor") == "Google", "Metadata-Flavor");
    } else if (api) {
      want(header("Authorization") == "Bearer project-token", "the exchanged token");
      want(request.query("alt") == "json" && request.query("prettyPrint") == "false", "its query");
    } else if (path == "/exchange") {
      want(header("Authorization") == "Bearer vm-token", "the VM's token");
      want(request.body == token_body, "gce.conf's token-body");
    } else if (path != "/oauth") {
      want(request.query("timeout") == "30s", "a timeout");
      want(header("Content-Type") == "application/json", "a content type");
      want(path == "/sign" || header("Authorization") == "Bearer vm-token", "the VM's token");
    }
  }

  std::pair<ServerResponse, Duration> answer(const ServerRequest& request) {
    const std::scoped_lock lock{mutex_};
    inspect(request);
    requests_.push_back(request);
    const std::string path{request.path()};
    if (auto& [status, times] = faults_[path]; times > 0) {
      --times;
      return {failure(status), delays_[path]};
    }
    return {answers_.contains(path) ? answers_.at(path)(request) : failure(404), delays_[path]};
  }

  Task<Result<ServerResponse>> serve(ServerRequest request) {
    auto [response, delay] = answer(request);
    if (delay > Duration{}) {
      if (auto slept = co_await sleep_for(delay); !slept) co_return slept.error();
    }
    co_return response;
  }

  mutable std::mutex mutex_;
  std::map<std::string, Answer> answers_;
  std::map<std::string, std::pair<int, int>> faults_;
  std::map<std::string, Duration> delays_;
  std::vector<ServerRequest> requests_;
  std::vector<std::string> complaints_;
  testkit::Runner runner_;
  HttpServer server_ = must(HttpServer::listen(runner_.executor()));
  testkit::Background serving_ = runner_.start(
      server_.run([this](ServerRequest request) { return serve(std::move(request)); }));
};

}  // namespace keelson::test
