#include <keelson/limits.hpp>
#include <keelson/manifest.hpp>
#include <keelson/quantity.hpp>
#include <keelson/selector.hpp>
#include <keelson/text.hpp>
#include "model/entry/framing.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace keelson::test {
namespace {

/// For each name, its figure as digits and a unit: "32mib", "4096", "30s".
using Figures = std::map<std::string, std::string>;

std::string between_marks(const std::string& line, std::string_view open, std::string_view close) {
  const std::size_t start = line.find(open) + open.size();
  return line.substr(start, line.find(close, start) - start);
}

std::string bare_figure(std::string_view text) {
  std::string figure;
  for (const char letter : text) {
    if (std::isalnum(letter) != 0) figure += static_cast<char>(std::tolower(letter));
  }
  return figure;
}

Figures limits_in_header() {
  Figures figures;
  std::istringstream lines{must(read_text_file(source_root() / "include/keelson/limits.hpp"))};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("inline constexpr std::size_t ")) {
      std::string figure = bare_figure(between_marks(line, " = ", ";"));
      if (const auto unit = figure.find("detail"); unit != std::string::npos) {
        figure.replace(unit, 6, unit == 0 ? "1" : "");
      }
      figures[between_marks(line, "size_t ", " =")] = figure;
    } else if (line.starts_with("inline ")) {
      figures[between_marks(line, "seconds ", "{")] =
          between_marks(line, "{", "}") + (contains(line, "milliseconds") ? "ms" : "s");
    }
  }
  figures.erase("kib");
  figures.erase("mib");
  return figures;
}

Figures limits_in_manual() {
  Figures figures;
  std::istringstream lines{must(read_text_file(source_root() / "docs/limits.md"))};
  for (std::string line; std::getline(lines, line) && line != "## Fuzzing";) {
    if (!line.starts_with("| `")) continue;
    figures[between_marks(line, "`", "`")] = bare_figure(between_marks(line, "` | ", " |"));
  }
  return figures;
}

TEST_CASE("the manual gives every limit, and its value", "[limits]") {
  const Figures stated = limits_in_header();
  CHECK(stated.at("json_depth") == std::to_string(limits::json_depth));
  CHECK(fmt::format("{}", stated) == fmt::format("{}", limits_in_manual()));
}

TEST_CASE("a limit is given in the largest unit that is exact", "[limits]") {
  CHECK(larger_than(0) == "larger than the limit of 0 bytes");
  CHECK(larger_than(1025) == "larger than the limit of 1025 bytes");
  CHECK(larger_than(std::size_t{1536} << 10U) == "larger than the limit of 1536 KiB");
  CHECK(larger_than(limits::object_bytes) == "larger than the limit of 32 MiB");
}

TEST_CASE("a value at its limit is read, and one past it is refused by name", "[limits]") {
  const std::string digits(limits::quantity_bytes, '1');
  CHECK(Quantity::parse(digits).has_value());
  CHECK(contains(error_of(Quantity::parse(digits + '1')).text(), "limit of 1 KiB"));

  const std::string selector = 'a' + std::string(limits::selector_bytes - 1, ' ');
  CHECK(LabelSelector::parse(selector).has_value());
  CHECK(error_of(LabelSelector::parse(selector + ' ')).text() ==
        "the label selector is larger than the limit of 64 KiB");

  CHECK(contains(error_of(parse_json(std::string(limits::json_depth + 1, '['))).text(),
                 "deeper than 4096 levels"));

  CHECK(parse_json("[1e308, 1e-999]").has_value());
  CHECK(contains(error_of(parse_json("[-1e309]")).text(), "exponent overflow"));

  const auto list_of = [](std::size_t bytes) {
    std::string body = R"({"items":[]})";
    body.resize(bytes, ' ');
    detail::ListFramer framer;
    framer.feed(body);
    CHECK_FALSE(framer.next().has_value());
    return framer.finish();
  };
  CHECK(list_of(limits::list_envelope_bytes).has_value());
  CHECK(contains(error_of(list_of(limits::list_envelope_bytes + 1)).text(), "limit of 1 MiB"));
}

TEST_CASE("the items of Lists count towards the limit on documents", "[limits]") {
  std::string text = R"({"kind":"Pod"} {"kind":"List","items":[{"kind":"PodList","items":[{})";
  for (std::size_t items = 1; items < limits::yaml_documents; ++items) text += ",{}";
  CHECK(error_of(parse_manifests(text + "]}]}", "a.json")).text() ==
        "a.json:1: more than the limit of 250000 objects");
}

}  // namespace
}  // namespace keelson::test
