#include <keelson/json.hpp>
#include <keelson/log.hpp>
#include <keelson/text.hpp>
#include <keelson/time.hpp>
#include "net/telemetry/stderr_writer.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>

#include <atomic>

namespace keelson {
namespace {

spdlog::level::level_enum spdlog_level(LogLevel level) {
  switch (level) {
    case LogLevel::debug: return spdlog::level::debug;
    case LogLevel::info: return spdlog::level::info;
    case LogLevel::warning: return spdlog::level::warn;
    case LogLevel::error: return spdlog::level::err;
    case LogLevel::off: break;
  }
  return spdlog::level::off;
}

/// Quoted wherever it could otherwise pass for more than one field.
std::string log_text_value(std::string_view value) {
  if (!value.empty() && value.find_first_of(" \"=\\") == std::string_view::npos) {
    return printable(value);
  }
  std::string escaped;
  for (const char c : value) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return '"' + printable(escaped) + '"';
}

std::string log_text(const LogRecord& record) {
  std::string line = printable(record.message);
  for (const auto& [name, value] : record.fields) {
    line.append(" ").append(printable(name)).append("=").append(log_text_value(value));
  }
  return line;
}

/// JSON has its own escapes for line breaks and tabs, so those reach the reader as they were.
std::string log_json_string(std::string_view text) {
  std::string safe;
  for (auto end = text.find_first_of("\n\t"); end != std::string_view::npos;
       end = text.find_first_of("\n\t")) {
    safe += printable(text.substr(0, end)) + text[end];
    text.remove_prefix(end + 1);
  }
  safe += printable(text);
  return to_text(Json(safe));
}

/// The members that follow "time" and "level".
std::string log_json_members(const LogRecord& record) {
  std::string members = R"("msg":)" + log_json_string(record.message);
  for (const auto& [name, value] : record.fields) {
    const bool taken = name == "time" || name == "level" || name == "msg";
    members += ',' + log_json_string((taken ? "field." : "") + std::string{name});
    members += ':' + log_json_string(value);
  }
  return members;
}

std::string log_line(LogFormat format, const LogRecord& record) {
  std::string time = format_micro_time(
      std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()));
  time.erase(time.size() - 4, 3);  // To the millisecond.
  const auto name = spdlog::level::to_string_view(spdlog_level(record.level));
  const std::string_view level{name.data(), name.size()};
  if (format == LogFormat::text) return fmt::format("{} {:<7} {}\n", time, level, log_text(record));
  return fmt::format(R"({{"time":"{}","level":"{}",{}}})"
                     "\n",
                     time, level, log_json_members(record));
}

template <LogFormat Format>
void log_to_stderr(const LogRecord& record) {
  detail::StderrWriter::instance().write(log_line(Format, record), [](std::uint64_t lines) {
    return log_line(Format, {.level = LogLevel::warning,
                             .message = "log lines were dropped, as stderr was not being read",
                             .fields = {{"lines", std::to_string(lines)}}});
  });
}

Logger::Sink stderr_sink(LogFormat format) {
  return format == LogFormat::json ? &log_to_stderr<LogFormat::json>
                                   : &log_to_stderr<LogFormat::text>;
}

}  // namespace

struct Logger::Output {
  Sink sink;
  std::atomic<LogLevel> level = LogLevel::info;
  std::shared_ptr<spdlog::logger> embedders;  ///< If set, its level applies instead.
};

Logger::Logger() : Logger(LogFormat::text) {}

Logger::Logger(LogFormat format, LogLevel level) : Logger(stderr_sink(format), level) {}

Logger::Logger(std::shared_ptr<spdlog::logger> logger) : output_(std::make_shared<Output>()) {
  if (!logger) return;
  output_->embedders = logger;
  output_->sink = [out = std::move(logger)](const LogRecord& record) {
    out->log(spdlog_level(record.level), log_text(record));
  };
}

Logger::Logger(Sink sink, LogLevel level) : output_(std::make_shared<Output>()) {
  output_->sink = std::move(sink);
  output_->level = level;
}

Logger Logger::with(std::string_view name, std::string value) const {
  auto fields = fields_ ? *fields_ : LogFields{};
  fields.push_back({name, std::move(value)});
  Logger child = *this;
  child.fields_ = std::make_shared<const LogFields>(std::move(fields));
  return child;
}

void Logger::set_level(LogLevel level) const {
  output_->level = level;
  if (output_->embedders) output_->embedders->set_level(spdlog_level(level));
}

bool Logger::enabled(LogLevel level) const {
  if (level == LogLevel::off || !output_->sink) return false;
  if (output_->embedders) return output_->embedders->should_log(spdlog_level(level));
  return level >= output_->level.load(std::memory_order_relaxed);
}

void Logger::write(LogLevel level, std::string_view message, LogFields fields) const {
  if (!enabled(level)) return;
  if (fields_) fields.insert(fields.begin(), fields_->begin(), fields_->end());
  output_->sink({.level = level, .message = message, .fields = std::move(fields)});
}

void Logger::debug(std::string_view message, LogFields fields) const {
  write(LogLevel::debug, message, std::move(fields));
}

void Logger::info(std::string_view message, LogFields fields) const {
  write(LogLevel::info, message, std::move(fields));
}

void Logger::warning(std::string_view message, LogFields fields) const {
  write(LogLevel::warning, message, std::move(fields));
}

void Logger::error(std::string_view message, LogFields fields) const {
  write(LogLevel::error, message, std::move(fields));
}

}  // namespace keelson
