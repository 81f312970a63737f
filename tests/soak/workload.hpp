#pragma once
#include <deque>
#include <map>
#include "soak/tenant.hpp"

namespace keelson::test::soak {

/// A steady population of tenants that are created, changed and deleted in turn. A tenant is moved
/// on only once the loops have caught up with it, so a later change never hides a lost one.
class Workload {
 public:
  Workload(Surroundings& world, std::size_t population);

  /// Notes which tenants have become right, oldest first.
  void verify();
  /// Moves the next tenant on, if there is one that has been verified. Throws if it has since gone
  /// wrong again.
  void advance();
  /// Throws unless every tenant is right.
  void check_all() const;

  /// How many times a tenant has been created, changed or deleted; how many of those were verified.
  [[nodiscard]] std::size_t moves() const { return verified_ + waiting_.size(); }
  [[nodiscard]] std::size_t verified() const { return verified_; }
  /// What is still wrong with the tenant that has waited longest.
  [[nodiscard]] std::vector<Finding> outstanding() const;
  /// How many findings about each loop were right.
  [[nodiscard]] const std::map<std::string, std::size_t>& tally() const { return tally_; }

 private:
  struct Member {
    Tenant tenant;
    std::size_t turns_to_skip = 0;  ///< Staggers the start, so that all three stages are present.
  };

  Surroundings* world_;
  std::deque<Member> waiting_;
  std::deque<Member> settled_;
  std::size_t tenants_made_ = 0;
  std::size_t verified_ = 0;
  std::map<std::string, std::size_t> tally_;
};

/// One line for each.
[[nodiscard]] std::string describe(const std::vector<Finding>& findings);

}  // namespace keelson::test::soak
