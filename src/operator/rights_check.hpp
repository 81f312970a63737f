#pragma once
#include <keelson/manager.hpp>

namespace keelson::program {

/// A request as RBAC sees it.
struct Access {
  rbac::Verb verb{};
  std::string group;
  std::string resource;  ///< "pods", or "pods/status".
  std::string ns;
  std::string name;
};

/// Nothing for a request that every account may make, such as discovery.
[[nodiscard]] std::optional<Access> access_of(const HttpRequest& request);
[[nodiscard]] bool allows(const rbac::Rights& rights, const Access& access);

enum class UndeclaredCalls : std::uint8_t { sent, refused };

/// Has each of the manager's requests held against its rights, which must be complete and known.
/// `report` is told the declaration that is missing, once for each and from any thread.
void check_rights(const Manager& manager, std::function<void(const std::string&)> report,
                  UndeclaredCalls calls);

}  // namespace keelson::program
