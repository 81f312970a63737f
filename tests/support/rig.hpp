#pragma once
#include <keelson/kinds/core.hpp>
#include <keelson/manager.hpp>
#include <keelson/testkit/manual_clock.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/simulated_server.hpp>
#include "support/check.hpp"

#include <algorithm>
#include <mutex>

/// \file
/// What the tests of the client, cache and controllers share.

namespace keelson::test {

using namespace std::chrono_literals;  // NOLINT(google-global-names-in-headers)
using testkit::consistently;
using testkit::eventually;

/// Lines that any thread adds and a test reads.
class Journal {
 public:
  void add(std::string line) const {
    const std::scoped_lock lock{state_->mutex};
    state_->lines.push_back(std::move(line));
  }
  [[nodiscard]] std::vector<std::string> lines() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->lines;
  }
  [[nodiscard]] std::size_t size() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->lines.size();
  }
  /// How many lines hold this text.
  [[nodiscard]] std::size_t count(std::string_view part) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        lines(), [&](const std::string& line) { return contains(line, part); }));
  }
  [[nodiscard]] bool reaches(std::string_view part, std::size_t times = 1) const {
    return eventually([&] { return count(part) >= times; });
  }
  /// A logger that adds "message name=value ..." for each record.
  [[nodiscard]] Logger logger() const {
    return Logger{[journal = *this](const LogRecord& record) {
      std::string line{record.message};
      for (const LogField& field : record.fields)
        line += ' ' + std::string{field.name} + '=' + field.value;
      journal.add(std::move(line));
    }};
  }

 private:
  struct State {
    std::mutex mutex;
    std::vector<std::string> lines;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

using Lines = std::vector<std::string>;

inline ConfigMap a_map(std::string name, std::string value = "1", std::string ns = "default") {
  return {.metadata = {.name = std::move(name), .ns = std::move(ns)},
          .data = {{"value", std::move(value)}}};
}

inline const WatchTuning brisk_tuning{.backoff = {5ms, 100ms}};

/// A simulated server, two threads, and a log to look at.
struct Rig {
  testkit::Runner runner{2};
  testkit::SimulatedServer server;
  Journal log;

  [[nodiscard]] Client client(ClientOptions options = {}) const {
    options.log = log.logger();
    return Client{server.transport(), std::move(options)};
  }
  [[nodiscard]] Manager manager(ManagerOptions options = {}) const {
    options.log = log.logger();
    options.watch_tuning = brisk_tuning;
    return Manager{server.transport(), std::move(options)};
  }
};

}  // namespace keelson::test
