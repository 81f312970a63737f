#pragma once
#include <keelson/cache.hpp>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace keelson::detail {

/// One bit for each control loop. Loops beyond the 32nd share bits, which only costs some merging.
using Readers = std::uint32_t;

/// A change, with what a mailbox needs in order to merge it.
struct Notice {
  Change change;
  std::uintptr_t object = 0;  ///< The same for all the changes to one key.
  Readers read_by = 0;        ///< The loops whose reconciles saw `change.before`.
};

/// One step of a list: a streaming list may also change or drop what it has already sent.
struct Listed {
  Ref<Entry> entry;
  bool deleted = false;
};

/// The entries of one watch, with their indexes. Only the watcher writes; any thread reads.
class EntryTable {
 public:
  /// Call this while the table is empty.
  void add_index(const std::string& pointer);

  [[nodiscard]] Ref<Entry> find(std::string_view ns, std::string_view name,
                                Readers reader = 0) const;
  /// In no order.
  [[nodiscard]] std::vector<Ref<Entry>> select(const Query& query, Readers reader = 0) const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t bytes() const;

  /// Each of these appends what it changed to `notices`.
  void put(Ref<Entry> entry, std::vector<Notice>& notices);
  void erase(Ref<Entry> last_state, std::vector<Notice>& notices);
  /// Replaces one namespace, or all if `ns` is empty. Readers see the old set or the new one.
  void replace(std::string_view ns, std::vector<Listed> listed, std::vector<Notice>& notices);

 private:
  struct Slot {
    Ref<Entry> entry;
    std::uint32_t list = 0;  // The last `replace` that had it.
    Readers read_by = 0;
  };
  struct Name {
    std::string_view ns;
    std::string_view name;
  };
  struct ByName {
    using is_transparent = void;
    static Name name_of(Name name) { return name; }
    static Name name_of(const std::unique_ptr<Slot>& slot) {
      return {slot->entry->ns(), slot->entry->name()};
    }
    std::size_t operator()(const auto& one) const {
      return hash_key(name_of(one).ns, name_of(one).name);
    }
    bool operator()(const auto& left, const auto& right) const {
      return name_of(left).name == name_of(right).name && name_of(left).ns == name_of(right).ns;
    }
  };
  using Bucket = boost::unordered_flat_set<Slot*>;
  using Index = boost::unordered_flat_map<std::string, Bucket>;
  using Value = std::optional<std::string_view>;

  static void refile(Index& index, Slot* slot, Value from, Value to);
  void store(Ref<Entry> entry, std::vector<Notice>& notices);
  void drop(const Ref<Entry>& last_state, bool inferred, std::vector<Notice>& notices);
  void reindex(Slot* slot, const Entry* before, const Entry* after);
  [[nodiscard]] const Bucket* narrowest(const Query& query) const;

  mutable std::mutex mutex_;
  boost::unordered_flat_set<std::unique_ptr<Slot>, ByName, ByName> slots_;
  Index by_namespace_;
  Index by_owner_;
  std::vector<std::pair<std::string, Index>> by_field_;
  std::size_t bytes_ = 0;
  std::uint32_t lists_ = 0;
};

[[nodiscard]] bool matches(const Query& query, const Entry& entry);
void sort_by_key(std::vector<Ref<Entry>>& entries);

}  // namespace keelson::detail
