#pragma once
#include <keelson/testkit/simulated_server.hpp>

namespace keelson::testkit::simulated {

enum class Verb : std::uint8_t {
  discovery,
  get,
  list,
  watch,
  create,
  update,
  patch,
  apply,
  delete_,
  deletecollection,
};

/// An HTTP request, read as the Kubernetes API reads it.
struct Call {
  HttpRequest request;
  Verb verb = Verb::discovery;
  std::vector<std::string> path;
  StringMap query;
  std::string group;
  std::string version;
  std::string plural;
  Key key;
  std::string subresource;

  /// Empty if absent.
  [[nodiscard]] std::string_view parameter(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  /// 0 if absent or no number.
  [[nodiscard]] std::uint64_t number(std::string_view name) const;
  [[nodiscard]] bool header_has(std::string_view name, std::string_view part) const;

  [[nodiscard]] SeenRequest seen() const;
};

[[nodiscard]] Result<Call> read_call(HttpRequest request);

[[nodiscard]] bool matches(const RequestMatch& match, const SeenRequest& request);

}  // namespace keelson::testkit::simulated
