#pragma once
#include <keelson/manager.hpp>

#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>
#include "app/cli/registry.hpp"
#include "app/config/keys.hpp"

/// \file
/// `keelson run` learns of a loop from one file in loops/, which nothing else names:
///
///     class SignerLoop final : public Loop {
///      public:
///       static constexpr About about{.name = "certificate-signer",
///                                    .summary = "Signs approved certificate requests"};
///
///       ControllerOptions defaults() const override { return {.concurrency = 20}; }
///       void declare(Keys& keys) override {
///         keys.path("ca_cert", ca_cert_).required();
///         keys.duration("lifetime", settings_.lifetime, std::chrono::minutes{10});
///       }
///       Result<Controllers> install(const LoopSetup& setup) override {
///         auto authority = load_authority(ca_cert_);
///         if (!authority) return setup.keys.invalid("ca_cert", authority.error().text());
///         settings_.controller = setup.options;
///         return Controllers{signer::install(setup.manager, settings_)};
///       }
///       ...
///     };
///     const RegisterLoop<SignerLoop> signer_loop;
///
/// Its table is `[loops.<name>]`, and config.toml must show every key of it. `concurrency`,
/// `deadline`, `backoff_min`, `backoff_max`, `resync`, `qps` and `burst` are declared for it.

namespace keelson::app {

using Controllers = std::vector<Controller>;

/// What the loops of one run have in common: a cloud client, a mailbox between two of them.
class SharedObjects {
 public:
  /// The run's one `T` of this name. The first to ask makes it: `make` gives a
  /// `std::shared_ptr<T>`, or a `Result` of one.
  template <class T, class Make>
  [[nodiscard]] Result<std::shared_ptr<T>> get(std::string name, Make make) {
    std::shared_ptr<void>& slot = objects_[{typeid(T), std::move(name)}];
    if (!slot) {
      Result<std::shared_ptr<T>> made = make();
      if (!made) return made;
      slot = std::const_pointer_cast<std::remove_const_t<T>>(*made);
    }
    return std::static_pointer_cast<T>(slot);
  }

  /// The run's one default-constructed `T`.
  template <class T>
  [[nodiscard]] std::shared_ptr<T> get() {
    return get<T>("", [] { return std::make_shared<T>(); }).value();
  }

 private:
  std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>> objects_;
};

struct LoopSetup {
  Manager& manager;
  const ClusterConfig& cluster;
  const ControllerOptions& options;  ///< The loop's `defaults`, with the user's changes.
  const Keys& keys;
  SharedObjects& shared;
  /// If not, only the manager's rights are wanted: no file may be read, and required keys may be
  /// missing.
  bool will_run = true;
};

class Loop {
 public:
  struct About {
    std::string_view name;
    std::string_view summary;
    std::string_view needs;  ///< Another loop that must run beside it, if any.
  };

  Loop() = default;
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  virtual ~Loop() = default;

  [[nodiscard]] virtual ControllerOptions defaults() const { return {}; }
  /// Binds its keys to its members. Called for every loop, whether or not it will run.
  virtual void declare(Keys& /*keys*/) {}
  /// Rules that span keys, for a loop that will run. It reads no file and reaches no server.
  [[nodiscard]] virtual Result<void> check(const Keys& /*keys*/) const { return {}; }
  /// Path keys that were not given, but whose files a Deployment should expect in its Secret, each
  /// with the file's usual name.
  [[nodiscard]] virtual StringMap presumed_files() const { return {}; }
  /// Adds its controllers to the manager, and declares on it all else that they may do with these
  /// settings. SIGHUP sets the concurrency of those it returns. Loops
  /// are installed in the order of their names, and outlive the manager.
  [[nodiscard]] virtual Result<Controllers> install(const LoopSetup& setup) = 0;
};

template <class Derived>
using RegisterLoop = Registry<Loop>::Add<Derived>;

}  // namespace keelson::app
