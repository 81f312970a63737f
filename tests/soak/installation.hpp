#pragma once
#include <keelson/testkit/port.hpp>

#include "soak/relay.hpp"
#include "soak/surroundings.hpp"

namespace keelson::test::soak {

/// One `keelson run` with every loop, as the ServiceAccount that `keelson manifests` gives it. It
/// reaches the API server through a relay.
class Installation {
 public:
  /// Applies the definitions and the manifests, but does not start the process.
  explicit Installation(const Surroundings& world);

  void start();
  [[nodiscard]] const testkit::Process& process() const { return process_.value(); }
  [[nodiscard]] const Relay& relay() const { return relay_; }

  /// Deletes every binding of the ServiceAccount.
  void revoke_rights() const;
  void restore_rights() const;

  /// Puts a new token in the process's file, revokes the one that was there, and returns that one.
  std::string rotate_token();
  /// Whether the API server still authenticates it.
  [[nodiscard]] bool is_accepted(const std::string& token) const;

  /// The process's count of its requests to the API server, by status or "<error>".
  [[nodiscard]] std::map<std::string, std::size_t> responses() const;

 private:
  [[nodiscard]] std::string print_manifests(std::vector<std::string> flags) const;
  void issue_token();

  const Surroundings* world_;
  testkit::TempDir dir_;
  testkit::ReservedPort http_;
  Relay relay_;
  std::filesystem::path config_;
  std::vector<Object> bindings_;
  std::size_t tokens_issued_ = 0;
  std::string token_;
  std::optional<testkit::Process> process_;
};

}  // namespace keelson::test::soak
