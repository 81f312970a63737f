#include "cloud/gce_conf.hpp"
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <optional>

namespace keelson::cloud {
namespace {

bool same_name(std::string_view left, std::string_view right) {
  return boost::algorithm::iequals(left, right, std::locale::classic());
}

bool is_blank_or_comment(std::string_view text) {
  text = trim(text);
  return text.empty() || text.front() == ';' || text.front() == '#';
}

std::optional<char> unescaped(char letter) {
  if (letter == 'n') return '\n';
  if (letter == 't') return '\t';
  if (letter == '"' || letter == '\\') return letter;
  return std::nullopt;
}

class ConfReader {
 public:
  explicit ConfReader(std::string_view text) : rest_(text) {}

  Result<GceConf> read() {
    while (!rest_.empty()) {
      const std::string_view line = trim(next_line());
      if (is_blank_or_comment(line)) continue;
      if (auto taken = line.front() == '[' ? take_section(line) : take_setting(line); !taken) {
        return taken.error();
      }
    }
    return conf_;
  }

  [[nodiscard]] std::size_t line_number() const { return line_number_; }

 private:
  static Error fault(std::string cause) { return {Errc::bad_input, std::move(cause)}; }

  std::string_view next_line() {
    std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    ++line_number_;
    return line;
  }

  Result<void> take_section(std::string_view line) {
    const std::size_t end = line.find(']');
    if (end == std::string_view::npos || !is_blank_or_comment(line.substr(end + 1))) {
      return fault("a section's name must stand alone between [ and ]");
    }
    section_ = trim(line.substr(1, end - 1));
    return {};
  }

  Result<void> take_setting(std::string_view line) {
    const std::size_t end = std::min(line.find_first_of("=;#"), line.size());
    const std::string_view name = trim(line.substr(0, end));
    if (name.empty() || name.find_first_of(" \t:\"{}") != std::string_view::npos) {
      return fault("expected NAME = VALUE");
    }
    if (section_.empty()) return fault("a setting must follow a section, such as [global]");
    if (!line.substr(end).starts_with('=')) return {};  // A bare name is a flag; we read none.
    auto value = take_value(line.substr(end + 1));
    if (!value) return value.error();
    if (!same_name(section_, "global")) return {};
    if (same_name(name, "project-id")) conf_.project_id = *value;
    if (same_name(name, "token-url")) conf_.token_url = *value;
    if (same_name(name, "token-body")) conf_.token_body = *value;
    return {};
  }

  /// Drops quotes, a comment and outer blanks. A backslash at the end of a line joins the next.
  Result<std::string> take_value(std::string_view text) {
    std::string value;
    std::size_t kept = 0;
    bool quoted = false;
    while (!text.empty() && (quoted || (text.front() != ';' && text.front() != '#'))) {
      const char letter = text.front();
      text.remove_prefix(1);
      if (!quoted && (letter == ' ' || letter == '\t')) {
        if (!value.empty()) value += letter;
        continue;
      }
      if (letter == '"') {
        quoted = !quoted;
      } else if (letter != '\\') {
        value += letter;
      } else if (text.empty()) {
        text = next_line();
      } else if (const auto meant = unescaped(text.front())) {
        value += *meant;
        text.remove_prefix(1);
      } else {
        return fault(R"(a backslash must be followed by ", \, n or t)");
      }
      kept = value.size();
    }
    if (quoted) return fault("a quoted value is not closed");
    return value.substr(0, kept);
  }

  std::string_view rest_;
  std::string_view section_;
  std::size_t line_number_ = 0;
  GceConf conf_;
};

}  // namespace

Result<GceConf> parse_gce_conf(std::string_view text, std::string_view name) {
  ConfReader reader{text};
  auto conf = reader.read();
  if (!conf) return conf.error().during(fmt::format("{}:{}", name, reader.line_number()));
  return conf;
}

Result<GceConf> read_gce_conf(const std::filesystem::path& file) {
  const auto text = read_text_file(file, limits::config_bytes);
  if (!text) return text.error();
  return parse_gce_conf(*text, file.string());
}

}  // namespace keelson::cloud
