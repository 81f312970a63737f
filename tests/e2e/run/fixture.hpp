#pragma once
#include <keelson/http.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/testkit/runner.hpp>

#include "support/check.hpp"
#include "support/cluster.hpp"
#include "support/programs.hpp"

namespace keelson::test::run {
using namespace std::chrono_literals;
using testkit::eventually;
using Words = std::vector<std::string>;

/// GET from a server on loopback. Status 0 if nothing answers.
HttpResponse http_get(const testkit::ReservedPort& port, std::string target);

/// A `keelson run` process, which a failing test shows the log of.
class Keelson {
 public:
  explicit Keelson(const Words& arguments);
  ~Keelson();

  [[nodiscard]] HttpResponse get(std::string target) const {
    return http_get(port, std::move(target));
  }
  /// /debug/actors, or null if it does not answer.
  [[nodiscard]] Json actors() const;
  /// Each waits for it to be so.
  [[nodiscard]] bool is_ready() const;
  [[nodiscard]] bool shows(std::string_view pointer, const Json& value) const;
  [[nodiscard]] bool logs(std::string_view text) const;

  testkit::ReservedPort port;
  testkit::Process process;
};

/// Arguments that run the approver alone, with a Lease of this name.
Words approver(const std::string& lease, const Words& more = {});

/// A kubelet's request for a client certificate, with the label `test=<name>`.
std::string certificate_request(const std::string& name);
bool is_approved(const std::string& name);

/// Null if there is none.
Json lease(const std::string& name);
std::string holder(const std::string& name);

}  // namespace keelson::test::run
