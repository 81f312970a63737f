#pragma once
#include <keelson/task.hpp>
#include <keelson/time.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

/// \file
/// What `Client` gives for a Pod's logs, processes and ports. Each class is a cheap shared handle
/// to one connection, which closes with the last copy and must not outlive the executor's context.
/// Any thread may use it, with one read at a time. A read or write that is cancelled ends it.
///
/// Errors: `disconnected` if the connection is cut short, `cancelled`, and for a write
/// `not_leader`.

namespace keelson {
namespace detail {
struct PodLogState;
struct PodChannels;
}  // namespace detail

struct PodLogOptions {
  std::string container{};  ///< It may be empty if the Pod has only one.
  bool previous = false;    ///< Of the container's last run.
  bool timestamps = false;
  std::optional<std::int64_t> tail_lines{};
  std::optional<Duration> since{};
  std::optional<WallTime> since_time{};
  std::optional<std::int64_t> limit_bytes{};
  std::optional<Duration> timeout{};  ///< Unset: the client's, or for `follow_logs` none.
};

/// A container's log, as it is written.
class PodLogStream {
 public:
  explicit PodLogStream(std::shared_ptr<detail::PodLogState> state) : state_(std::move(state)) {}

  /// Without its newline, and in pieces if it is longer than `limits::log_line_bytes`. Nothing once
  /// the container has stopped.
  [[nodiscard]] Task<Result<std::optional<std::string>>> next_line() const;

 private:
  std::shared_ptr<detail::PodLogState> state_;
};

struct PodExecOptions {
  std::string container{};            ///< It may be empty if the Pod has only one.
  std::string input{};                ///< All of the command's standard input.
  std::optional<Duration> timeout{};  ///< For the whole command. Unset: the client's.
};

/// How a process ended. A command that ran and failed is no `Error`: look at its exit code.
struct PodExecResult {
  int exit_code = 0;
  std::string out;
  std::string err;
};

struct PodSessionOptions {
  std::string container{};
  bool input = false;  ///< Whether the process gets what is written.
  bool tty = false;    ///< Then all its output is `out`.
};

struct PodOutput {
  enum class Stream : std::uint8_t { out, err };
  Stream stream = Stream::out;
  std::string bytes;
};

/// The standard streams of a process in a container.
class PodSession {
 public:
  explicit PodSession(std::shared_ptr<detail::PodChannels> state) : state_(std::move(state)) {}

  /// Nothing once the process has ended. Errors include why it could not be started.
  [[nodiscard]] Task<Result<std::optional<PodOutput>>> read() const;
  /// Reads all the output that is left, up to `limits::reply_bytes`, and gives the exit code.
  [[nodiscard]] Task<Result<PodExecResult>> finish() const;

  /// Errors include `bad_input` unless the session has `input`.
  [[nodiscard]] Task<Result<void>> write(std::string bytes) const;
  /// The process reads the end of its input, and may go on writing.
  [[nodiscard]] Task<Result<void>> close_input() const;
  [[nodiscard]] Task<Result<void>> resize(std::uint16_t columns, std::uint16_t rows) const;

 private:
  std::shared_ptr<detail::PodChannels> state_;
};

/// One TCP connection to a port of a Pod. It cannot be closed in one direction alone.
class PodPort {
 public:
  explicit PodPort(std::shared_ptr<detail::PodChannels> state) : state_(std::move(state)) {}

  /// Empty once the Pod has closed it. Errors include that nothing listens on the port.
  [[nodiscard]] Task<Result<std::string>> read() const;
  [[nodiscard]] Task<Result<void>> write(std::string bytes) const;

 private:
  std::shared_ptr<detail::PodChannels> state_;
};

}  // namespace keelson
