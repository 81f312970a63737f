#pragma once
#include "net/client/client_core.hpp"

namespace keelson::detail {

struct Write {
  Target target;
  std::string_view verb;  ///< A literal such as "patching", for messages.
  WriteKind kind = WriteKind::change;
  Method method = Method::post;
  Result<std::string> path;
  std::string_view media_type = "application/json";
  std::string body;
  WriteOptions options;
};

/// The one path that every write takes: it obeys the lease and dry run, and tells the scope.
struct WritePath {
  std::shared_ptr<ClientCore> core;
  std::shared_ptr<WriteScope> scope;  ///< Null outside a manager.
  ReplyPart wanted = ReplyPart::whole;

  [[nodiscard]] Task<Result<std::string>> send(Write write) const;
  [[nodiscard]] const std::string& field_manager(const WriteOptions& options) const;
};

}  // namespace keelson::detail
