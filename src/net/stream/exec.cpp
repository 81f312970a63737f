#include <keelson/text.hpp>
#include "net/client/status.hpp"
#include "net/stream/channels.hpp"

#include <fmt/format.h>
#include <boost/asio/this_coro.hpp>

#include <charconv>

/// \file
/// exec and attach, in the protocol v5.channel.k8s.io.

namespace keelson {
namespace {

using Process = std::shared_ptr<detail::PodChannels>;

constexpr std::uint8_t input_channel = 0;
constexpr std::uint8_t output_channel = 1;
constexpr std::uint8_t error_channel = 2;
constexpr std::uint8_t status_channel = 3;
constexpr std::uint8_t resize_channel = 4;
/// Its message names the channel that has ended.
constexpr std::uint8_t close_channel = 255;

/// The exit code in the Status that ends a session, or why the process did not run.
Result<int> exit_code_in(const Json& status) {
  if (string_at(status, "/status") == "Success") return 0;
  Json typed = status;
  if (typed.is_object()) typed.get_object()["kind"] = "Status";
  Error error = detail::error_from_status(to_text(typed), 0);
  for (const ErrorCause& cause : error.causes) {
    int code = 0;
    const char* const end = cause.message.data() + cause.message.size();
    if (cause.reason == "ExitCode" &&
        std::from_chars(cause.message.data(), end, code).ec == std::errc{})
      return code;
  }
  return error;
}

Task<Result<std::optional<PodOutput>>> read_output(Process process) {
  for (std::string status; process->socket && !process->exit_code;) {
    auto message = co_await process->read();
    if (!message) co_return message.error();
    if (!*message || status.size() > limits::refusal_bytes) {
      co_return Error{Errc::disconnected, "the stream ended with no exit code"}.during(
          process->target_text);
    }
    auto& [channel, bytes] = **message;
    if (channel == output_channel) co_return PodOutput{PodOutput::Stream::out, std::move(bytes)};
    if (channel == error_channel) co_return PodOutput{PodOutput::Stream::err, std::move(bytes)};
    if (channel != status_channel) continue;
    const auto whole = parse_json(status.append(bytes));
    if (!whole) continue;
    const auto code = exit_code_in(*whole);
    if (!code) co_return code.error().during(process->target_text);
    process->exit_code = *code;
  }
  co_return std::nullopt;
}

Task<Result<PodExecResult>> collect_output(Process process) {
  PodExecResult result;
  while (result.out.size() + result.err.size() <= limits::reply_bytes) {
    const auto piece = co_await read_output(process);
    if (!piece) co_return piece.error();
    if (!*piece) {
      result.exit_code = process->exit_code.value_or(0);
      co_return result;
    }
    ((*piece)->stream == PodOutput::Stream::out ? result.out : result.err) += (*piece)->bytes;
  }
  co_return Error{Errc::malformed, "the output is " + larger_than(limits::reply_bytes)}.during(
      process->target_text);
}

Task<Result<void>> send_to_process(Process process, std::uint8_t channel, std::string bytes) {
  if (channel != resize_channel && !process->takes_input)
    co_return Error{Errc::bad_input, "the session was opened without input"};
  co_return co_await process->write(channel, std::move(bytes));
}

/// With no command, it attaches.
Task<Result<PodSession>> open_session(detail::WritePath path, Key pod,
                                      std::optional<std::vector<std::string>> command,
                                      PodSessionOptions options) {
  if (command && command->empty()) co_return Error{Errc::bad_input, "the command is empty"};
  std::string query = options.tty ? "?stdout=true&tty=true" : "?stdout=true&stderr=true";
  if (options.input) query += "&stdin=true";
  detail::add_parameter(query, "container", options.container);
  // An empty argument is one too.
  for (const std::string& word : command.value_or(std::vector<std::string>{}))
    query += "&command=" + escape_url(word);
  auto process =
      co_await detail::open_channels(std::move(path), std::move(pod), command ? "exec" : "attach",
                                     std::move(query), "v5.channel.k8s.io");
  if (!process) co_return process.error();
  (*process)->takes_input = options.input;
  co_return PodSession{std::move(*process)};
}

Task<Result<void>> feed_process(PodSession session, std::string input) {
  auto fed = co_await session.write(std::move(input));
  if (fed) fed = co_await session.close_input();
  // A process may end without reading it all, and its exit code then says the rest.
  co_return fed.is(Errc::not_leader) ? fed : Result<void>{};
}

Task<Result<PodExecResult>> run_to_end(Task<Result<PodSession>> start, std::string input,
                                       Duration timeout) {
  PodExecResult result;
  const auto run = [&](TaskGroup tasks) -> Task<Result<void>> {
    const auto session = co_await std::move(start);
    if (!session) co_return session.error();
    const Executor strand = new_strand(co_await boost::asio::this_coro::executor);
    if (!input.empty()) tasks.spawn(strand, feed_process(*session, std::move(input)));
    auto finished = co_await session->finish();
    if (!finished) co_return finished.error();
    result = std::move(*finished);
    tasks.cancel();
    co_return Result<void>{};
  };
  if (auto ran = co_await with_timeout(timeout, with_tasks(run)); !ran) co_return ran.error();
  co_return result;
}

}  // namespace

Task<Result<std::optional<PodOutput>>> PodSession::read() const {
  return catch_cancellation(read_output(state_));
}

Task<Result<PodExecResult>> PodSession::finish() const {
  return catch_cancellation(collect_output(state_));
}

Task<Result<void>> PodSession::write(std::string bytes) const {
  return catch_cancellation(send_to_process(state_, input_channel, std::move(bytes)));
}

Task<Result<void>> PodSession::close_input() const {
  return catch_cancellation(
      send_to_process(state_, close_channel, std::string(1, char{input_channel})));
}

Task<Result<void>> PodSession::resize(std::uint16_t columns, std::uint16_t rows) const {
  return catch_cancellation(send_to_process(
      state_, resize_channel, fmt::format(R"({{"Width":{},"Height":{}}})", columns, rows)));
}

Task<Result<PodSession>> Client::start_exec(Key pod, std::vector<std::string> command,
                                            PodSessionOptions options) const {
  return catch_cancellation(
      open_session({core_, scope_}, std::move(pod), std::move(command), std::move(options)));
}

Task<Result<PodSession>> Client::attach(Key pod, PodSessionOptions options) const {
  return catch_cancellation(
      open_session({core_, scope_}, std::move(pod), std::nullopt, std::move(options)));
}

Task<Result<PodExecResult>> Client::exec(Key pod, std::vector<std::string> command,
                                         PodExecOptions options) const {
  auto start = start_exec(std::move(pod), std::move(command),
                          {.container = options.container, .input = !options.input.empty()});
  return catch_cancellation(run_to_end(std::move(start), std::move(options.input),
                                       options.timeout.value_or(core_->options.timeout)));
}

}  // namespace keelson
