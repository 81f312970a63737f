#pragma once
#include <keelson/result.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace spdlog {
class logger;
}  // namespace spdlog

namespace keelson {

enum class LogLevel : std::uint8_t { debug, info, warning, error, off };
enum class LogFormat : std::uint8_t { text, json };

struct LogField {
  std::string_view name;  ///< A literal: it is not copied.
  std::string value;
};
using LogFields = std::vector<LogField>;

/// Values may be the cluster's text, unescaped; the built-in sinks make them safe.
struct LogRecord {
  LogLevel level = LogLevel::info;
  std::string_view message;
  LogFields fields;
};

/// A cheap shared handle to somewhere that logs go. Any thread may use it.
///
///     log.info("approved", {{"node", name}});
class Logger {
 public:
  using Sink = std::function<void(const LogRecord&)>;

  /// Text on stderr, from `info` up.
  Logger();
  /// One line a record on stderr.
  explicit Logger(LogFormat format, LogLevel level = LogLevel::info);
  /// Into your own spdlog logger, whose level and pattern apply.
  explicit Logger(std::shared_ptr<spdlog::logger> logger);
  /// Into any other logging system. `sink` is called from many threads.
  explicit Logger(Sink sink, LogLevel level = LogLevel::info);

  /// A logger that adds this field to each record, and shares this one's sink and level.
  [[nodiscard]] Logger with(std::string_view name, std::string value) const;

  void set_level(LogLevel level) const;
  [[nodiscard]] bool enabled(LogLevel level) const;

  void write(LogLevel level, std::string_view message, LogFields fields = {}) const;
  void debug(std::string_view message, LogFields fields = {}) const;
  void info(std::string_view message, LogFields fields = {}) const;
  void warning(std::string_view message, LogFields fields = {}) const;
  void error(std::string_view message, LogFields fields = {}) const;

 private:
  struct Output;
  std::shared_ptr<Output> output_;
  std::shared_ptr<const LogFields> fields_;
};

}  // namespace keelson
