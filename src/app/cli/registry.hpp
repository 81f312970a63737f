#pragma once
#include <map>
#include <memory>
#include <string_view>

namespace keelson::app {

/// The implementations of `Base` that were linked in, by name, so that link order shows nowhere.
template <class Base>
class Registry {
 public:
  struct Entry {
    typename Base::About about;
    std::unique_ptr<Base> (*make)() = nullptr;
  };
  using Entries = std::map<std::string_view, Entry>;

  [[nodiscard]] static const Entries& all() { return entries(); }

  /// Declaring one of these at namespace scope adds `Derived`, under `Derived::about.name`.
  template <class Derived>
  struct Add {
    Add() noexcept {
      entries().emplace(Derived::about.name, Entry{Derived::about, []() -> std::unique_ptr<Base> {
                                                     return std::make_unique<Derived>();
                                                   }});
    }
  };

 private:
  static Entries& entries() {
    static Entries known;
    return known;
  }
};

}  // namespace keelson::app
