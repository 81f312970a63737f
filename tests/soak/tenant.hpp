#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace keelson::test::soak {

struct Surroundings;

/// One thing that a loop is answerable for: what is there, and what should be.
struct Finding {
  std::string loop;
  std::string object;
  std::string found;
  std::string wanted;
  [[nodiscard]] bool right() const { return found == wanted; }
};

/// A node, a Pod, its ServiceAccount, five certificate requests, two overrides, a ControlPlane and
/// a kOps Cluster: work for every loop, under a name that is never used again.
class Tenant {
 public:
  enum class Stage : std::uint8_t { created, changed, deleted };

  /// Makes the namespace and bindings that all tenants need.
  static void prepare(const Surroundings& world);

  /// Creates its objects.
  Tenant(Surroundings& world, std::size_t number);

  [[nodiscard]] Stage stage() const { return stage_; }
  /// Changes each object so that its loop must act again.
  void change();
  void remove();
  /// Deletes what a garbage collector would, and the node.
  void sweep() const;

  [[nodiscard]] std::vector<Finding> inspect() const;

 private:
  void apply_objects();
  void file_requests();
  void remove_requests() const;
  /// The value that this stage puts in each object.
  [[nodiscard]] std::string mark() const { return stage_ == Stage::created ? "a" : "b"; }
  [[nodiscard]] std::string email() const { return name_ + "-" + mark() + "@p"; }

  void inspect_requests(std::vector<Finding>& findings) const;
  void inspect_identity(std::vector<Finding>& findings) const;
  void inspect_overrides(std::vector<Finding>& findings) const;
  void inspect_children(std::vector<Finding>& findings) const;

  Surroundings* world_;
  std::string name_;
  Stage stage_ = Stage::created;
  std::size_t first_authority_ = 0;  ///< The CAs before this had been retired when it last asked.
};

}  // namespace keelson::test::soak
