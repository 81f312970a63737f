#pragma once
#include <keelson/testkit/manual_clock.hpp>
#include <keelson/testkit/simulated_server.hpp>

#include <boost/asio/io_context.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>
#include "net/async/simulated_thread.hpp"
#include "simulation/dice.hpp"
#include "simulation/simulation.hpp"

namespace keelson::simulation {

using namespace std::chrono_literals;

/// A change that a loop has made, in the cluster or outside it.
struct Write {
  Method method = Method::post;
  std::string path;
  Object result;  ///< The answer, which the loop itself may never get.

  [[nodiscard]] bool to(std::string_view part) const { return path.find(part) != path.npos; }
};

struct Answer {
  Json body;
  int status = 200;
  bool wrote = false;
};
/// Stands in for a cloud service, or for a part of the API server that is not simulated.
using Fake = std::function<Answer(std::string_view path, const Json& body)>;

/// What a user sets. Null removes it.
struct Field {
  std::string pointer;
  Json value;
};

/// The pointer to a label or an annotation.
[[nodiscard]] std::string label_at(std::string_view key);
[[nodiscard]] std::string annotation_at(std::string_view key);
/// The uid of its first owner.
[[nodiscard]] inline std::string_view owner_of(const Object& child) {
  return string_at(child.json, "/metadata/ownerReferences/0/uid");
}

/// All that outlives a crash: time, chance, the cluster, the cloud, and the record of the run.
class World {
 public:
  explicit World(const Plan& plan, bool log_requests = false);

  /// \name Time
  /// @{
  [[nodiscard]] Executor executor() { return io_.get_executor(); }
  [[nodiscard]] std::shared_ptr<Clock> clock() const { return clock_; }
  [[nodiscard]] TimePoint now() const { return clock_->now(); }
  [[nodiscard]] Duration paced(Duration period) const { return period * pace_; }
  /// Runs all that is ready, then jumps to the next alarm, until this much time has passed.
  void run_for(Duration span);
  /// @}

  /// \name The record
  /// @{
  void note(std::string_view who, std::string_view what);
  /// The run fails unless `holds`.
  void require(bool holds, std::string_view rule, const Key& subject);
  void count(Fault fault, std::string_view who, std::string_view where);
  [[nodiscard]] bool failed() const { return outcome.violation.has_value(); }
  /// @}

  /// Whether the fault should strike on this occasion.
  [[nodiscard]] bool rolls(Fault fault);

  /// \name The cluster, as users see and change it
  /// @{
  void serve(const Kind& kind, bool namespaced, std::vector<std::string> subresources = {});
  [[nodiscard]] std::optional<Object> find(const Kind& kind, const Key& key) const;
  void create(const Kind& kind, const Key& key, const std::vector<Field>& fields = {});
  /// These two do nothing to an object that is not there.
  void change(const Kind& kind, const Key& key, const std::vector<Field>& fields);
  void remove(const Kind& kind, const Key& key);
  /// Removes the objects of `collected` kinds whose owner has gone.
  void collect_garbage();
  /// Has these kinds served in v1beta1 in place of v1alpha1, or the reverse, and updates `kinds`.
  void change_version(std::initializer_list<Kind*> kinds, bool namespaced);
  /// Goes back to that version, if history still holds it. The server is down for a while.
  bool restore(std::uint64_t backup);
  /// @}

 private:
  boost::asio::io_context io_{1};
  std::shared_ptr<testkit::ManualClock> clock_;
  detail::SimulatedThread thread_;
  TimePoint start_;
  int pace_;

 public:
  testkit::SimulatedServer server;
  std::map<std::string, Fake> fakes;  ///< By the start of the paths that each answers.
  std::vector<Kind> collected;
  Dice users;
  Dice chance;  ///< For all that users do not choose.
  PerFault odds;
  std::optional<TimePoint> last_exit;  ///< Of any process.
  Outcome outcome;
  TimePoint down_until = TimePoint::min();  ///< The end of the last restore.
};

}  // namespace keelson::simulation
