#pragma once
#include <keelson/crd.hpp>
#include <keelson/keelson.hpp>
#include <keelson/merge.hpp>

#include <variant>

/// \file
/// A whole operator: its definitions, controllers and webhooks, from which follow its command line,
/// its rights and all that deploys it.

namespace keelson {
namespace detail {
struct FlagAccess;
struct FlagState {
  using Value = std::variant<bool, int, double, std::string, Duration, std::vector<std::string>>;
  std::string name;
  std::string help;
  Value fallback;
  std::optional<Value> parsed;

  /// Throws `std::logic_error` until the command line has been read.
  [[nodiscard]] const Value& value() const;
};
}  // namespace detail

/// A `Flag` of whatever type.
class AnyFlag {
 protected:
  friend struct detail::FlagAccess;
  [[nodiscard]] detail::FlagState& state() const { return *state_; }
  AnyFlag(std::string name, detail::FlagState::Value fallback, std::string help);

 private:
  std::shared_ptr<detail::FlagState> state_;
};

/// A flag of the program's own. It is a cheap shared handle: capture it by value, and list it in
/// `Operator::flags`. A list is given as "a,b", and a duration as "1m30s".
///
///     const Flag<std::string> image{"backup-image", "backup:1", "Runs the backups"};
template <class T>
class Flag : public AnyFlag {
  static_assert(boost::mp11::mp_contains<detail::FlagState::Value, T>::value,
                "a Flag is a bool, int, double, std::string, Duration or std::vector<std::string>");

 public:
  Flag(std::string name, T fallback, std::string help)
      : AnyFlag(std::move(name), std::move(fallback), std::move(help)) {}

  /// Read it in `Operator::controllers` or later. Any sooner, it throws `std::logic_error`.
  const T& operator*() const { return std::get<T>(state().value()); }
  const T* operator->() const { return &**this; }
};

struct Operator {
  /// Of its Deployment, ServiceAccount, Lease and field manager. The cluster stores it, so choose
  /// it once: up to 55 lower-case letters, digits and dashes.
  std::string name;
  /// The kinds that it defines. It may write the status of those that it controls.
  std::vector<AnyCrd> definitions{};
  /// Declares its controllers. `manifests` calls this too, with a manager that never runs, so it
  /// should do nothing else.
  std::function<void(Manager&)> controllers{};
  Webhooks webhooks{};
  std::vector<AnyFlag> flags{};
  /// For what no flag sets. If `election` is set, its timing and shards are used with
  /// `--leader-elect`.
  ManagerOptions options{};
};

/// All of `main`: reads the command line, and prints the manifests or runs until a signal. Gives
/// the exit code: 2 for a mistake in the flags or the declarations.
[[nodiscard]] int run_operator(const Operator& program, int argc, const char* const* argv);

/// What `PROGRAM manifests ARGUMENTS` prints. Errors: `bad_input`.
[[nodiscard]] Result<std::vector<Json>> manifests_of(const Operator& program,
                                                     std::vector<std::string> arguments = {});

}  // namespace keelson
