#pragma once
#include <memory>
#include <string>
#include <vector>

namespace keelson {
struct Operator;
class Manager;

namespace testkit {
class ControlPlane;
class SimulatedServer;

/// An operator that runs beside a test, on threads of its own, held to the rights that it declares.
///
/// A call that they do not cover is refused and fails the test, as does a manager that stops on an
/// error: the next `eventually`, `consistently` or `stop`, or else the destructor, throws
/// `std::runtime_error` with the line that is missing. The constructors return once it is ready.
class RunningOperator {
 public:
  /// Has the server serve each kind that the operator names. Webhooks are not called. `flags` are
  /// those that `manifests` passes on to the Pods, the program's own among them.
  RunningOperator(const Operator& program, SimulatedServer& server,
                  const std::vector<std::string>& flags = {});
  /// Applies its manifests to the namespace "default", with any webhooks on loopback, and runs it
  /// as their ServiceAccount, with an election.
  RunningOperator(const Operator& program, const ControlPlane& cluster,
                  const std::vector<std::string>& flags = {});
  RunningOperator(const RunningOperator&) = delete;
  RunningOperator& operator=(const RunningOperator&) = delete;
  ~RunningOperator() noexcept(false);

  [[nodiscard]] const Manager& manager() const;
  /// Drains it, as SIGTERM would.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace testkit
}  // namespace keelson
