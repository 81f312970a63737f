#pragma once
#include <keelson/client.hpp>

#include <cstdint>
#include <memory>
#include <string>

namespace keelson {

enum class EventType : std::uint8_t { normal, warning };

/// Something that a person looking at an object should know.
struct EventReport {
  ObjectRef regarding;
  EventType type = EventType::normal;
  std::string reason;  ///< Short and in CamelCase: "SigningError".
  std::string note;    ///< For people. It is cut to the 1,024 bytes that the server allows.
  std::string action = "Reconcile";
};

/// Writes Kubernetes Events in the background. Repeats become a series, a flood about one object is
/// thinned, and a full queue drops: recording never blocks or fails. It is a cheap shared handle.
class EventRecorder {
 public:
  /// `instance` names this process.
  explicit EventRecorder(std::string instance, Logger log = {},
                         std::shared_ptr<Clock> clock = real_clock());

  /// `reporter` names the controller. Any thread may call this.
  void record(std::string reporter, EventReport report) const;

  /// Delivers until `stop` or cancellation.
  [[nodiscard]] Task<Result<void>> run(Client client) const;
  /// Has `run` try once more to send what is queued, and return.
  void stop() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace keelson
