#pragma once
#include <keelson/rbac.hpp>
#include "actors/cache/informer.hpp"

namespace keelson::detail {

/// What a manager's declarations ask for, by kind. A kind's plural and scope may be told later, so
/// the rules are made only on request. Threads: the one that declares.
class DeclaredRights {
 public:
  /// `namespaces` are the manager's.
  explicit DeclaredRights(std::vector<std::string> namespaces)
      : namespaces_(std::move(namespaces)) {}

  /// Passes over one with no plural.
  void describe(const Resource& resource);
  /// Errors: `bad_input`, with the line that would tell its plural.
  [[nodiscard]] Result<Resource> resource_of(const Kind& kind) const;
  /// The kind behind a path of the API, if it is built in or has been described.
  [[nodiscard]] std::optional<Kind> kind_of(std::string_view group, std::string_view plural) const;
  /// Each kind that has a right.
  [[nodiscard]] std::vector<Kind> kinds() const;

  void grant(Kind kind, rbac::Verbs verbs, rbac::Only only);
  /// On the objects that a watch sees, as far as RBAC can tell them from others.
  void grant(const Informer& watched, rbac::Verbs verbs, std::string subresource = {});
  void grant(rbac::Right right) { literal_.push_back(std::move(right)); }
  /// To record Events about a watch's objects, or with none about any in the manager's namespaces.
  void grant_events(const Informer* watched);
  /// To get what may be updated or patched, as `update` and a dry run do. A write's reply shows as
  /// much anyway.
  void grant_get_where_written();

  /// Errors: those of `resource_of`.
  [[nodiscard]] Result<rbac::Rights> rights() const;

 private:
  struct Grant {
    Kind kind;
    rbac::Verbs verbs;
    std::string subresource;
    std::vector<std::string> namespaces;  ///< Empty: all.
    std::set<std::string> names;
  };
  struct EventGrant {
    std::optional<Kind> regarding;
    std::vector<std::string> namespaces;
  };

  std::vector<std::string> namespaces_;
  std::vector<Resource> described_;
  std::vector<Grant> grants_;
  std::vector<EventGrant> events_;
  rbac::Rights literal_;
};

/// The one object that a field selector confines a list to, as RBAC sees it. Empty if none.
[[nodiscard]] std::string name_in_selector(std::string_view fields);

}  // namespace keelson::detail
