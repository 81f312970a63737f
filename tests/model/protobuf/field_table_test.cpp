#include <keelson/text.hpp>
#include "model/schema/api_schema.hpp"
#include "model/schema/resource_names.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/split.hpp>

#include <map>
#include <set>
#include <sstream>

namespace keelson::test {
namespace {

using detail::ApiField;
using detail::ApiMessage;
using TsvRow = std::vector<std::string>;

/// Those that hold in the newest release.
std::vector<TsvRow> newest_rows(const std::filesystem::path& file) {
  std::istringstream lines{must(read_text_file(file))};
  std::vector<TsvRow> rows;
  for (std::string line; std::getline(lines, line);) {
    TsvRow cells;
    boost::algorithm::split(cells, line, [](char letter) { return letter == '\t'; });
    if (cells.back() == "1.36") rows.push_back(std::move(cells));
  }
  return rows;
}

std::string upstream_row(const TsvRow& row) {
  const bool pointer = contains(row[5], "pointer") && row[4] == "one";
  std::string presence = contains(row[5], "omitempty") ? "omitempty" : "";
  if (pointer) presence = "pointer " + presence;
  if (contains(row[5], "omitzero")) presence = "omitzero";
  if (contains(row[5], "inline")) presence = "inline";
  const std::string type = row[3] == "FieldsV1" ? "RawExtension" : row[3];
  return fmt::format("{} {} {} {} {} {} {} {}", row[1], row[2], type, row[4], presence, row[7],
                     contains(row[8], "merge"), row[9]);
}

std::string own_row(const ApiField& row) {
  constexpr std::array types{
      "string", "bytes",     "bool",     "int32",       "int64",        "",
      "Time",   "MicroTime", "Quantity", "IntOrString", "RawExtension", "StringList"};
  constexpr std::array shapes{"one", "list", "map"};
  constexpr std::array presences{"",         "omitempty",         "omitzero",
                                 "pointer ", "pointer omitempty", "inline"};
  std::string keys;
  for (const detail::ListKey& key : row.list_keys) keys.append(keys.empty() ? "" : ",") += key.name;
  return fmt::format(
      "{} {} {} {} {} {} {} {}", row.number, row.name,
      row.message != nullptr ? row.message->name : types.at(static_cast<std::size_t>(row.type)),
      shapes.at(static_cast<std::size_t>(row.shape)),
      presences.at(static_cast<std::size_t>(row.presence)), keys,
      row.patch_strategy == detail::PatchStrategy::merge,
      row.patch_key != nullptr ? row.patch_key : "");
}

void gather(const ApiMessage& message, std::set<const ApiMessage*>& all) {
  if (!all.insert(&message).second) return;
  for (const ApiField& row : message.fields) {
    if (row.message != nullptr) gather(*row.message, all);
  }
}

TEST_CASE("the table has upstream's fields, in the order of their JSON", "[schema]") {
  const auto file = upstream_data("wire/fields.tsv");
  if (!file) return;
  std::map<std::string, std::vector<std::string>, std::less<>> upstream;
  for (const TsvRow& row : newest_rows(*file)) upstream[row[0]].push_back(upstream_row(row));
  std::set<const ApiMessage*> all;
  for (const detail::ApiKind& kind : detail::api_kinds()) gather(*kind.message, all);
  gather(detail::status_message(), all);
  gather(detail::partial_object_message(), all);
  CHECK(all.size() > 500);
  for (const ApiMessage* message : all) {
    std::vector<std::string> own;
    std::ranges::transform(message->fields, std::back_inserter(own), own_row);
    INFO(message->name);
    CHECK(own == upstream[std::string{message->name}]);
  }
}

TEST_CASE("the table has every stable kind that can be listed, but for two", "[schema]") {
  const auto file = upstream_data("wire/kinds.tsv");
  if (!file) return;
  const std::vector<TsvRow> rows = newest_rows(*file);
  std::set<std::string> lacking;
  for (const TsvRow& row : rows) {
    const bool listed = std::ranges::any_of(rows, [&](const TsvRow& other) {
      return other[0] == row[0] && other[1] == row[1] && other[2] == row[2] + "List";
    });
    if (!listed || row[4].empty() || row[1].size() > 2) continue;
    const ApiMessage* message =
        detail::message_of({row[0] + (row[0].empty() ? "" : "/") + row[1], row[2]});
    if (message == nullptr || message->name != row[3]) lacking.insert(row[2]);
  }
  CHECK(lacking == std::set<std::string>{"APIService", "CustomResourceDefinition"});
}

TEST_CASE("every built-in kind's plural and scope are upstream's", "[schema]") {
  const auto file = upstream_data("wire/kinds.tsv");
  if (!file) return;
  for (const TsvRow& row : newest_rows(*file)) {
    if (row[4].empty() || row[0] == "extensions") continue;  // No server has that since 1.22.
    const auto resource =
        detail::built_in_resource({row[0] + (row[0].empty() ? "" : "/") + row[1], row[2]});
    CAPTURE(row);
    CHECK((resource && resource->plural == row[4] && resource->namespaced == (row[5] == "1")));
  }
}

}  // namespace
}  // namespace keelson::test
