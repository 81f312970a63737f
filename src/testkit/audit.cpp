#include "testkit/audit.hpp"

#include <fstream>
#include <set>

namespace keelson::testkit {

bool AuditEntry::is_write() const {
  return verb == "create" || verb == "update" || verb == "patch" || verb.starts_with("delete");
}

std::vector<AuditEntry> read_audit_log(const std::filesystem::path& file) {
  std::vector<AuditEntry> entries;
  std::set<std::string> seen;
  std::ifstream log{file};
  for (std::string line; std::getline(log, line);) {
    const auto event = parse_json(line);
    if (!event) continue;
    const auto text = [&](std::string_view at) { return std::string{string_at(*event, at)}; };
    // A watch is logged when it starts and again when it ends.
    if (!seen.insert(text("/auditID")).second) continue;
    const std::string subresource = text("/objectRef/subresource");
    entries.push_back(
        {.user = text("/user/username"),
         .user_agent = text("/userAgent"),
         .verb = text("/verb"),
         .resource = text("/objectRef/resource") + (subresource.empty() ? "" : "/" + subresource),
         .ns = text("/objectRef/namespace"),
         .name = text("/objectRef/name"),
         .uri = text("/requestURI"),
         .status = static_cast<int>(integer_at(*event, "/responseStatus/code").value_or(0))});
  }
  return entries;
}

}  // namespace keelson::testkit
