#pragma once
#include <keelson/http.hpp>
#include <keelson/testkit/runner.hpp>

#include "support/check.hpp"

namespace keelson::test {

/// Blocking requests to an API server, with no client logic in between.
struct RawApi {
  struct Answer {
    int status = 0;
    Json body;  ///< A string if it is not JSON.
    [[nodiscard]] std::string at(std::string_view pointer) const {
      return std::string{string_at(body, pointer)};
    }
  };

  class Lines {
   public:
    Lines(const testkit::Runner& runner, std::unique_ptr<HttpStream> stream)
        : runner_(&runner), stream_(std::move(stream)) {}

    /// "ADDED name", "BOOKMARK", "ERROR 410", "end", or the code of a failure to read.
    std::string next() {
      while (unread.find('\n') == std::string::npos) {
        const auto piece = runner_->run(stream_->read());
        if (!piece) return std::string{to_string(piece.error().code)};
        if (piece->empty()) return "end";
        unread += *piece;
      }
      const auto end = unread.find('\n');
      last = json(unread.substr(0, end));
      unread.erase(0, end + 1);
      std::string summary{string_at(last, "/type")};
      if (const auto code = integer_at(last, "/object/code"))
        summary += " " + std::to_string(*code);
      const std::string name{string_at(last, "/object/metadata/name")};
      return name.empty() ? summary : summary + " " + name;
    }

    Json last;
    std::string unread;

   private:
    const testkit::Runner* runner_;
    std::unique_ptr<HttpStream> stream_;
  };

  Answer send(Method method, std::string target, std::string body = {},
              const std::string& type = "json") const {
    return send({.method = method,
                 .target = std::move(target),
                 .headers = {{"Content-Type", "application/" + type}},
                 .body = std::move(body)});
  }
  Answer send(HttpRequest request) const {
    const HttpResponse response = must(runner->run(transport->send(std::move(request))));
    auto body = parse_json(response.body);
    return {response.status, body ? std::move(*body) : Json(response.body)};
  }
  [[nodiscard]] Answer get(std::string target, std::string accept = "application/json") const {
    return send({.target = std::move(target), .headers = {{"Accept", std::move(accept)}}});
  }
  [[nodiscard]] Lines watch(std::string target, Duration timeout = testkit::patience) const {
    return {*runner,
            must(runner->run(transport->open({.target = std::move(target), .timeout = timeout})))};
  }

  const testkit::Runner* runner;
  std::shared_ptr<Transport> transport;
};

}  // namespace keelson::test
