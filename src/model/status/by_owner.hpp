#pragma once
#include <keelson/key.hpp>

#include <map>
#include <set>
#include <string>

namespace keelson::judging {

/// Calls `visit` for the entries of one namespace or, if `ns` is empty, of all.
template <class T, class Visit>
void for_each_in(const std::map<Key, T>& entries, const std::string& ns, Visit visit) {
  for (auto next = entries.lower_bound({.ns = ns});
       next != entries.end() && (ns.empty() || next->first.ns == ns); ++next) {
    visit(next->first, next->second);
  }
}

/// What is kept of some objects, found by their owner without a scan.
template <class T>
class ByOwner {
 public:
  void put(const Key& key, const std::string& owner, T value) {
    erase(key);
    if (owner.empty()) return;
    owners_.emplace(key, owner);
    values_[owner].emplace(key, std::move(value));
  }

  void erase(const Key& key) {
    const auto owner = owners_.extract(key);
    if (owner.empty()) return;
    const auto siblings = values_.find(owner.mapped());
    siblings->second.erase(key);
    if (siblings->second.empty()) values_.erase(siblings);
  }

  /// Erases all but `present`, in one namespace or, if `ns` is empty, in all.
  void keep_only(const std::string& ns, const std::set<Key>& present) {
    std::set<Key> gone;
    for_each_in(owners_, ns, [&](const Key& key, const std::string& /*owner*/) {
      if (!present.contains(key)) gone.insert(key);
    });
    for (const Key& key : gone) erase(key);
  }

  [[nodiscard]] const std::map<Key, T>& of(std::string_view owner) const {
    static const std::map<Key, T> none;
    const auto found = values_.find(owner);
    return found == values_.end() ? none : found->second;
  }

 private:
  std::map<Key, std::string> owners_;
  std::map<std::string, std::map<Key, T>, std::less<>> values_;
};

}  // namespace keelson::judging
