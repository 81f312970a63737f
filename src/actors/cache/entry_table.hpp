#pragma once
#include <keelson/cache.hpp>

#include <boost/unordered/unordered_flat_set.hpp>
#include <boost/unordered/unordered_map.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace keelson::detail {

/// One bit for each control loop. Loops beyond the 32nd share bits, which only costs some merging.
using Readers = std::uint32_t;

/// Entries by name, with their indexes. Threads: one at a time.
class EntrySet {
 public:
  struct Slot {
    Ref<Entry> entry;     ///< Null where there is no such object.
    Readers read_by = 0;  ///< The loops whose reconciles have seen this version.
  };

  EntrySet() = default;
  /// `indexes` are the JSON pointers that it finds entries by.
  explicit EntrySet(const std::vector<std::string>& indexes);

  /// `reader` is noted as having seen what these give.
  [[nodiscard]] Slot find(std::string_view ns, std::string_view name, Readers reader = 0) const;
  /// Appends, in no order, the entries that the narrowest index leaves. Some may not match.
  void gather(const Query& query, Readers reader, std::vector<Ref<Entry>>& into) const;
  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// How many entries each has.
  [[nodiscard]] std::map<std::string, std::size_t> namespaces() const;

  /// These give what was there before.
  Slot put(Ref<Entry> entry);
  Slot erase(std::string_view ns, std::string_view name);

 private:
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
  using Index = boost::unordered_map<std::string, Bucket>;  // A flat one starts at 2 KiB.
  using Value = std::optional<std::string_view>;

  static void refile(Index& index, Slot* slot, Value from, Value to);
  void reindex(Slot* slot, const Entry* before, const Entry* after);
  [[nodiscard]] const Bucket* narrowest(const Query& query) const;

  boost::unordered_flat_set<std::unique_ptr<Slot>, ByName, ByName> slots_;
  Index by_namespace_;
  Index by_owner_;
  std::vector<std::pair<std::string, Index>> by_field_;
  std::size_t bytes_ = 0;
};

/// The entries of one partition: an `EntrySet` under a lock.
///
/// Threads: only the watcher writes, and any thread reads. No write holds the lock for more than
/// one entry's work, since a list is built aside and swapped in.
class EntryTable {
 public:
  [[nodiscard]] Ref<Entry> find(std::string_view ns, std::string_view name,
                                Readers reader = 0) const;
  void gather(const Query& query, Readers reader, std::vector<Ref<Entry>>& into) const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::map<std::string, std::size_t> namespaces() const;

  /// These give what was there before.
  EntrySet::Slot put(Ref<Entry> entry);
  EntrySet::Slot erase(std::string_view ns, std::string_view name);
  EntrySet exchange(EntrySet entries);

 private:
  mutable std::mutex mutex_;
  EntrySet entries_;
};

[[nodiscard]] bool matches(const Query& query, const Entry& entry);
void sort_by_key(std::vector<Ref<Entry>>& entries);

}  // namespace keelson::detail
