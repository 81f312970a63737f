#pragma once
#include <keelson/discovery.hpp>

#include <deque>
#include <map>

#include "testkit/simulated/feed.hpp"

namespace keelson::testkit::simulated {

/// The objects of one kind, their recent history, and their watches.
struct Table {
  std::vector<Resource> versions;  ///< The preferred one first.
  std::map<Key, Ref<Stored>> objects;
  std::deque<Transition> history;
  std::uint64_t oldest_version = 0;  ///< A watch can resume from this version or any later one.
  std::vector<std::weak_ptr<Feed>> feeds;

  [[nodiscard]] const Resource& resource() const { return versions.front(); }
  /// Null if there is none.
  [[nodiscard]] Ref<Stored> find(const Key& key) const;
  /// Errors: 404.
  [[nodiscard]] Result<Ref<Stored>> require(const Key& key) const;
  void end_watches() const;
};

/// Which parts of an object a write replaces.
enum class Scope : std::uint8_t { everything, all_but_status, status, metadata };

struct Write {
  Key key;
  Json object;
  Scope scope = Scope::everything;
  bool dry_run = false;
};

/// What etcd and the server's generic registry do. It is not thread-safe.
class Storage {
 public:
  Storage(std::size_t history, std::shared_ptr<Clock> clock);

  void add_kind(Resource resource);
  void remove_kind(const Kind& kind);
  [[nodiscard]] const std::map<Kind, Table>& tables() const { return tables_; }
  /// Throws if the kind is not served.
  [[nodiscard]] Table& table(const Kind& kind);
  /// Null if there is none.
  [[nodiscard]] const Resource* find_resource(const Call& call) const;

  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] std::string unique_suffix();

  /// Creates or updates. A write that changes nothing leaves the version alone.
  /// Errors: 409 for a stale resourceVersion or another object's uid, 422.
  [[nodiscard]] Result<Ref<Stored>> write(Table& table, Write write);
  /// Gives the object if finalizers keep it, and null if it is gone.
  Ref<Stored> remove(Table& table, const Ref<Stored>& object, bool dry_run);

  void compact();
  void roll_back(std::uint64_t version);
  /// The watches that have not ended.
  [[nodiscard]] std::vector<std::shared_ptr<Feed>> feeds() const;

 private:
  void record(Table& table, const Ref<Stored>& before, const Ref<Stored>& after);
  [[nodiscard]] Ref<Stored> publish(Table& table, const Ref<Stored>& before, Stored after,
                                    bool dry_run);

  std::size_t history_;
  std::shared_ptr<Clock> clock_;
  std::map<Kind, Table> tables_;  ///< By the kind without its version.
  std::uint64_t version_ = 1;
  std::uint64_t serial_ = 0;
};

}  // namespace keelson::testkit::simulated
