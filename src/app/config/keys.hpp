#pragma once
#include <concepts>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>
#include "app/cli/words.hpp"
#include "app/config/setting.hpp"

namespace keelson::app {

/// One key of a table.
struct KeyRule {
  std::string name;
  ValueType type = ValueType::text;
  std::function<Result<void>(const Setting&)> read;
  std::optional<Setting> given;
  bool is_required = false;

  /// The loop cannot run without it.
  KeyRule& required() {
    is_required = true;
    return *this;
  }
  /// Runs once a given value has been stored. Its error gains the file, line and key.
  KeyRule& check(std::function<Result<void>()> valid);
};

/// The keys of one table, each bound to a variable whose present value is its default. A target may
/// also be a `std::optional` of its type. Targets must outlive this.
class Keys {
 public:
  explicit Keys(std::string table) : table_(std::move(table)) {}

  KeyRule& add(std::string name, ValueType type, std::function<Result<void>(const Setting&)> read);

  template <class Target>
  KeyRule& boolean(std::string name, Target& target) {
    return bind(std::move(name), ValueType::boolean, target, &Setting::boolean);
  }
  template <class Target>
  KeyRule& text(std::string name, Target& target) {
    return bind(std::move(name), ValueType::text, target, &Setting::text);
  }
  /// A relative path starts at the configuration file's folder, or for --set at the working one.
  template <class Target>
  KeyRule& path(std::string name, Target& target) {
    return bind(std::move(name), ValueType::path, target, &Setting::path);
  }
  template <class Target>
  KeyRule& list(std::string name, Target& target) {
    return bind(std::move(name), ValueType::list, target, &Setting::list);
  }
  /// A table of strings, as a `StringMap`.
  template <class Target>
  KeyRule& map(std::string name, Target& target) {
    return bind(std::move(name), ValueType::map, target, &Setting::map);
  }
  template <class Target>
  KeyRule& duration(std::string name, Target& target, Duration least = {}) {
    return bind(std::move(name), ValueType::text, target,
                [least](const Setting& given) { return given.duration(least); });
  }
  template <class Target>
  KeyRule& number(std::string name, Target& target, double least = 0) {
    return bind(std::move(name), ValueType::number, target,
                [least](const Setting& given) { return given.number(least); });
  }

  /// The bounds must fit the target's type.
  template <std::integral T>
  KeyRule& integer(std::string name, T& target, std::int64_t least = 0,
                   std::int64_t most = std::numeric_limits<std::int32_t>::max()) {
    return bind(std::move(name), ValueType::integer, target,
                [least, most](const Setting& given) -> Result<T> {
                  const auto read = given.integer(least, most);
                  if (!read) return read.error();
                  return static_cast<T>(*read);
                });
  }

  template <class T>
  KeyRule& choice(std::string name, T& target, std::type_identity_t<Choices<T>> choices) {
    return parsed(std::move(name), target, [known = std::move(choices)](const std::string& given) {
      return choose(given, known);
    });
  }

  /// A string that `parse` turns into a `Result` of the target's type: a pattern, a URL.
  template <class Target, class Parse>
  KeyRule& parsed(std::string name, Target& target, Parse parse) {
    return add(std::move(name), ValueType::text,
               [&target, parse](const Setting& given) -> Result<void> {
                 const auto read = given.text();
                 if (!read) return read.error();
                 return store(target, parse(*read));
               });
  }

  /// A list of such strings.
  template <class T, class Parse>
  KeyRule& parsed_list(std::string name, std::vector<T>& target, Parse parse) {
    return add(std::move(name), ValueType::list,
               [&target, parse](const Setting& given) -> Result<void> {
                 const auto read = given.list();
                 if (!read) return read.error();
                 target.clear();
                 for (const std::string& each : *read) {
                   auto item = parse(each);
                   if (!item) return item.error();
                   target.push_back(std::move(*item));
                 }
                 return {};
               });
  }

  /// Whether the file or --set gave this key.
  [[nodiscard]] bool given(std::string_view name) const;
  /// A `bad_input` that names the key, and the file and line where it was given.
  [[nodiscard]] Error invalid(std::string_view name, std::string_view problem) const;

  [[nodiscard]] const std::string& table() const { return table_; }
  [[nodiscard]] const std::deque<KeyRule>& rules() const { return rules_; }
  [[nodiscard]] std::vector<std::string> names() const;
  /// Whether the table, or any key of it, was given.
  [[nodiscard]] bool mentioned() const { return !origin_.empty(); }

  /// Notes where the table was first written down.
  void mention(const std::string& origin);
  /// Keeps a setting for `read_given`, in place of an earlier one. False if there is no such key.
  [[nodiscard]] bool accept(Setting setting);
  /// Stores what was accepted in the targets.
  [[nodiscard]] Result<void> read_given() const;
  [[nodiscard]] Result<void> check_required() const;

 private:
  template <class Target, class Read>
  KeyRule& bind(std::string name, ValueType type, Target& target, Read read) {
    return add(std::move(name), type, [&target, read](const Setting& given) {
      return store(target, std::invoke(read, given));
    });
  }

  std::string table_;
  std::string origin_;
  std::deque<KeyRule> rules_;
};

}  // namespace keelson::app
