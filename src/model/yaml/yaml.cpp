#include <keelson/limits.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "model/json/json_handler.hpp"
#include "model/yaml/yaml_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <utility>

namespace keelson {
namespace {

std::size_t newlines_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

Error at_line(const Error& error, std::string_view source, std::size_t line) {
  return error.during(source.empty() ? fmt::format("line {}", line)
                                     : fmt::format("{}:{}", source, line));
}

std::string_view without_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

/// libyaml names the token that it tripped over. This names the usual mistakes behind that, given
/// the line it stopped on and the one before.
std::string_view likely_mistake(std::string_view text, std::size_t line_index) {
  std::string_view before;
  std::string_view line;
  for (std::size_t index = 0; index <= line_index && !text.empty(); ++index) {
    before = std::exchange(line, text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  const auto nearby = [&](std::string_view part) {
    return line.find(part) != std::string_view::npos || before.find(part) != std::string_view::npos;
  };
  if (line.find('\t') < line.find_first_not_of(" \t")) return "; indent with spaces, not tabs";
  if (line.starts_with("```")) return "; remove the Markdown fence";
  if (nearby("\xC2\xA0")) return "; there is a no-break space on this line or the one before";
  if (nearby("{{")) return "; is this a template that was not rendered?";
  return {};
}

bool is_document_separator(std::string_view line) {
  line = without_mark(line);
  if (!line.starts_with("---")) return false;
  const std::string_view rest = trim(line.substr(3));
  return rest.empty() || rest.starts_with('#');
}

/// Where a %TAG directive starts. kubectl cannot read one either, and libyaml's time grows with the
/// square of their number.
std::size_t find_tag_directive(std::string_view text) {
  constexpr std::string_view directive = "%TAG";
  constexpr std::array line_starts{"\n", "\r", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};
  std::size_t at = text.find(directive);
  for (; at != std::string_view::npos; at = text.find(directive, at + 1)) {
    const auto follows = [&](const char* start) { return text.substr(0, at).ends_with(start); };
    if (at == 0 || std::ranges::any_of(line_starts, follows)) break;
  }
  return at;
}

/// Finds where a JSON document ends, and gives up on one that has too many values.
struct ValueCounter : detail::DiscardingHandler {
  std::size_t count = 0;
  std::size_t most = 0;

  bool one_more(Code& failure) {
    if (++count > most) failure = boost::json::error::array_too_large;
    return count <= most;
  }
  bool on_object_begin(Code& failure) { return one_more(failure); }
  bool on_array_begin(Code& failure) { return one_more(failure); }
  bool on_key(Text, std::size_t, Code& failure) { return one_more(failure); }
  bool on_string(Text, std::size_t, Code& failure) { return one_more(failure); }
  bool on_int64(std::int64_t, Text, Code& failure) { return one_more(failure); }
  bool on_uint64(std::uint64_t, Text, Code& failure) { return one_more(failure); }
  bool on_double(double, Text, Code& failure) { return one_more(failure); }
  bool on_bool(bool, Code& failure) { return one_more(failure); }
  bool on_null(Code& failure) { return one_more(failure); }
};

/// Like kubectl, cuts the stream at its separator lines before parsing. Each part may then be
/// JSON, or start with a byte order mark, as when files have been concatenated.
class StreamReader {
 public:
  explicit StreamReader(std::string_view source) : source_(source) {}

  Result<std::vector<YamlDocument>> read(std::string_view text) && {
    std::size_t part_start = 0;
    bool after_directive = false;  // The separator that follows "%YAML 1.1" belongs with it.
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t next = std::min(text.find('\n', at), text.size() - 1) + 1;
      const std::string_view line = text.substr(at, next - at);
      if (line.starts_with('%')) after_directive = true;
      if (is_document_separator(line) && !std::exchange(after_directive, false)) {
        auto read = read_part(text.substr(part_start, at - part_start));
        if (!read) return read.error();
        first_line_ += newlines_in(text.substr(part_start, next - part_start));
        part_start = next;
      }
      at = next;
    }
    if (auto read = read_part(text.substr(part_start)); !read) return read.error();
    return std::move(documents_);
  }

 private:
  Result<void> read_part(std::string_view part) {
    part = without_mark(part);
    const std::size_t counted = count_;
    const std::size_t kept = documents_.size();
    const bool braced = trim(part).starts_with('{');
    Result<void> read = braced ? read_json(part) : read_yaml(part);
    if (braced && !read && builder_.values_left() > 0 && count_ <= limits::yaml_documents) {
      // Braces also open YAML's flow style. Text that is neither was meant as JSON if it quotes.
      count_ = counted;
      documents_.resize(kept);
      auto as_yaml = read_yaml(part);
      if (as_yaml || !trim(trim(part).substr(1)).starts_with('"')) read = std::move(as_yaml);
    }
    if (read && count_ == counted && first_line_ > 1) return keep(nullptr, first_line_);
    return read;
  }

  Result<void> read_json(std::string_view text) {
    boost::json::basic_parser<ValueCounter> finder{detail::parse_options()};
    ValueCounter& values = finder.handler();
    std::size_t line = first_line_;
    while (text.find_first_not_of(" \t\r\n\v\f") != std::string_view::npos) {
      finder.reset();
      values = {.most = builder_.values_left()};
      boost::system::error_code failure;
      const std::string_view taken =
          text.substr(0, finder.write_some(false, text.data(), text.size(), failure));
      if (failure && values.count <= values.most) {
        return json_error(failure, line + newlines_in(taken));
      }
      if (auto counted = builder_.count_values(values.count); !counted) {
        return at_line(counted.error(), source_, line + newlines_in(taken));
      }
      auto value = parse_json(taken);
      if (!value) return at_line({Errc::bad_input, value.error().message}, source_, line);
      const std::size_t start = line + newlines_in(taken.substr(0, taken.find('{')));
      if (auto kept = keep(std::move(*value), start); !kept) return kept;
      line += newlines_in(taken);
      text.remove_prefix(taken.size());
    }
    return {};
  }

  Result<void> read_yaml(std::string_view text) {
    if (trim(text).empty()) return {};
    if (const std::size_t at = find_tag_directive(text); at != std::string_view::npos) {
      return at_line({Errc::bad_input, "%TAG directives are not supported"}, source_,
                     first_line_ + newlines_in(text.substr(0, at)));
    }
    yaml_parser_t parser{};
    if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc{};
    const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner{&parser,
                                                                         yaml_parser_delete};
    // NOLINTNEXTLINE(*-reinterpret-cast): libyaml's text is unsigned.
    yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(text.data()),
                                 text.size());
    std::size_t content_line = 0;
    for (yaml_event_type_t previous = YAML_NO_EVENT; previous != YAML_STREAM_END_EVENT;) {
      yaml_event_t event{};
      if (yaml_parser_parse(&parser, &event) == 0) return yaml_error(parser, text);
      const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> held{&event, yaml_event_delete};
      const std::size_t line = first_line_ + event.start_mark.line;
      if (previous == YAML_DOCUMENT_START_EVENT) content_line = line;
      if (auto added = builder_.add(event); !added) return at_line(added.error(), source_, line);
      if (event.type == YAML_DOCUMENT_END_EVENT) {
        if (auto kept = keep(builder_.finish(), content_line); !kept) return kept;
      }
      previous = event.type;
    }
    return {};
  }

  Result<void> keep(Json value, std::size_t line) {
    if (++count_ > limits::yaml_documents) {
      const auto cause = fmt::format("more than the limit of {} documents", limits::yaml_documents);
      return at_line({Errc::bad_input, cause}, source_, line);
    }
    if (value.is_null()) return {};
    documents_.push_back({.value = std::move(value), .number = count_, .line = line});
    return {};
  }

  [[nodiscard]] Error json_error(const boost::system::error_code& failure, std::size_t line) const {
    const std::string cause =
        failure == boost::json::error::too_deep
            ? fmt::format("nested more than {} levels deep", limits::json_depth)
            : "invalid JSON: " + failure.message();
    return at_line({Errc::bad_input, cause}, source_, line);
  }

  [[nodiscard]] Error yaml_error(const yaml_parser_t& parser, std::string_view text) const {
    if (parser.problem == nullptr) throw std::bad_alloc{};
    if (parser.error == YAML_READER_ERROR) {
      return at_line({Errc::bad_input, fmt::format("not UTF-8 text: {}", parser.problem)}, source_,
                     first_line_ + newlines_in(text.substr(0, parser.problem_offset)));
    }
    std::string cause = fmt::format("invalid YAML: {}", parser.problem);
    if (parser.context != nullptr) {
      cause += fmt::format(" ({} that starts on line {})", parser.context,
                           first_line_ + parser.context_mark.line);
    }
    cause += trim(text).starts_with("//") ? "; comments start with #, not //"
                                          : likely_mistake(text, parser.problem_mark.line);
    return at_line({Errc::bad_input, cause}, source_, first_line_ + parser.problem_mark.line);
  }

  std::string_view source_;
  yaml::Builder builder_;
  std::vector<YamlDocument> documents_;
  std::size_t count_ = 0;
  std::size_t first_line_ = 1;  ///< Of the part being read.
};

}  // namespace

Result<std::vector<YamlDocument>> parse_yaml_documents(std::string_view text,
                                                       std::string_view source) {
  if (text.size() > limits::yaml_bytes) {
    const Error huge{Errc::bad_input, larger_than(limits::yaml_bytes)};
    return source.empty() ? huge : huge.during(source);
  }
  return StreamReader{source}.read(text);
}

Result<Json> parse_yaml(std::string_view text, std::string_view source) {
  auto documents = parse_yaml_documents(text, source);
  if (!documents) return documents.error();
  if (documents->empty()) return Json(nullptr);
  if (documents->size() > 1) {
    return at_line({Errc::bad_input, "a second document starts here, but only one is expected"},
                   source, (*documents)[1].line);
  }
  return std::move(documents->front().value);
}

}  // namespace keelson
