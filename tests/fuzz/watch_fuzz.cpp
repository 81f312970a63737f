// Framing of watches and lists, the ingest scan, and decoding, against Boost.JSON's own parser.
#include <keelson/quantity.hpp>
#include <keelson/selector.hpp>
#include "fuzz/target.hpp"
#include "model/entry/entry_builder.hpp"

#include <boost/json/parse.hpp>

namespace keelson::fuzz {
namespace {

using Frames = std::vector<std::pair<std::string, bool>>;

/// A member of each shape that a kind can have.
struct Sample {
  ObjectMeta metadata;
  bool paused = true;
  std::optional<std::int32_t> replicas;
  double ratio = 0;
  std::vector<SelectorRequirement> rules;
  std::map<std::string, Quantity> limits;
  std::optional<std::vector<std::optional<std::string>>> args;
  Json rest;
};
BOOST_DESCRIBE_STRUCT(Sample, (), (metadata, paused, replicas, ratio, rules, limits, args, rest))

constexpr std::size_t frame_limit = 1000;
constexpr std::array declared_pointers{"/spec/nodeName", "/spec/containers/0/name", "/a~1b"};

template <class Framer>
Frames frames_of(Framer& framer, const std::vector<std::string_view>& pieces) {
  Frames frames;
  for (const std::string_view piece : pieces) {
    const std::vector<char> buffer{piece.begin(), piece.end()};  // It dies as a read buffer would.
    framer.feed({buffer.data(), buffer.size()});
    while (const auto frame = framer.next()) frames.emplace_back(frame->text, frame->oversized);
  }
  return frames;
}

std::size_t members_in(const Json& value) {
  std::size_t count = 0;
  if (const JsonArray* items = value.if_array()) {
    for (const Json& item : *items) count += members_in(item);
  } else if (const JsonObject* members = value.if_object()) {
    for (const auto& member : *members) count += 1 + members_in(member.value());
  }
  return count;
}

/// What a repeated name means is not defined, and an API server never sends one.
bool repeats_a_name(std::string_view text, const Json& value) {
  detail::JsonNesting nesting;
  std::size_t colons = 0;
  for (const char letter : text) {
    nesting.step(letter);
    if (letter == ':' && !nesting.in_string()) ++colons;
  }
  return colons != members_in(value);
}

/// Boost's verdict, and our own value, whose doubles are better rounded and never infinite.
std::optional<Json> reference_parse(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = limits::json_depth;
  boost::system::error_code failure;
  std::ignore = boost::json::parse(text, failure, {}, options);
  auto ours = parse_json(text);
  if (!ours && ours.error().message.ends_with("exponent overflow")) return std::nullopt;
  expect(ours.has_value() == !failure, "parse_json accepts what Boost does");
  if (!ours) return std::nullopt;
  return std::move(*ours);
}

void check_text(std::optional<std::string_view> found, const Json& object,
                std::string_view pointer) {
  const Json* wanted = find_at(object, pointer);
  if (wanted == nullptr || wanted->is_null()) {
    expect(found.value_or("").empty(), "what is absent is not found");
  } else if (wanted->is_string()) {
    expect(found == wanted->get_string(), "a string is found unescaped");
  } else {
    expect(found && reference_parse(*found) == *wanted, "another value is found as JSON");
  }
}

void check_routing_fields(const Entry& entry, const Json& object) {
  check_text(entry.ns(), object, "/metadata/namespace");
  check_text(entry.name(), object, "/metadata/name");
  check_text(entry.uid(), object, "/metadata/uid");
  check_text(entry.resource_version(), object, "/metadata/resourceVersion");
  for (const char* pointer : declared_pointers) check_text(entry.field(pointer), object, pointer);

  const auto metadata = Object{object}.metadata();
  if (!metadata) return;
  expect(entry.deleting() == metadata->deletion_timestamp.has_value(), "deletion is noticed");
  expect(entry.labels().size() == metadata->labels.size(), "every label is found");
  for (const auto& [key, value] : metadata->labels) {
    expect(entry.label(key) == value || value.empty(), "a label has its value");
  }
  expect(std::ranges::equal(entry.owners(), metadata->owner_references, {}, &OwnerView::uid,
                            &OwnerReference::uid),
         "the owners are found");
}

void check_stored_object(const Entry& entry, Json object) {
  auto stored = entry.as();
  expect(stored.has_value(), "an entry holds valid JSON");
  for (Json* each : {&stored->json, &object}) {
    JsonObject& members = each->get_object();
    members["metadata"].get_object().erase("managedFields");
    members.erase("kind");
    members.erase("apiVersion");
  }
  expect(stored->json == object, "an entry holds the object, less managedFields");
}

/// Decoding straight from text must come to the same as decoding from the tree.
template <class T>
void check_decoding(std::string_view text, const std::optional<Json>& tree) {
  const auto direct = from_text<T>(text);
  if (!tree) return expect(!direct, "only valid JSON is decoded");
  const auto wanted = from_json<T>(*tree);
  expect(direct.has_value() == wanted.has_value(), "text and tree decode alike");
  if (direct) expect(to_json(*direct) == to_json(*wanted), "text and tree give the same struct");
}

void check_frame(detail::EntryBuilder& builder, std::string_view text, bool oversized, bool event) {
  const auto& scan =
      event ? builder.scan_event({text, oversized}) : builder.scan_object({text, oversized});
  const auto whole = reference_parse(text);
  expect(scan.problem.has_value() == (oversized || !whole), "the scan accepts what Boost does");
  if (scan.name.empty()) return;
  const auto entry = builder.make();
  expect(entry->readable() == !scan.problem, "only a sound object is readable");
  std::ignore = entry->labels();
  std::ignore = entry->owners();
  if (scan.problem || repeats_a_name(text, *whole)) return;

  const Json* object = find_at(*whole, event ? "/object" : "");
  expect(object != nullptr && object->is_object(), "only an object has a name");
  check_routing_fields(*entry, *object);
  check_stored_object(*entry, *object);
}

void check_watch(detail::EntryBuilder& builder, std::string_view input) {
  detail::LineFramer at_once{frame_limit};
  detail::LineFramer piecemeal{frame_limit};
  const Frames frames = frames_of(at_once, {input});
  expect(frames == frames_of(piecemeal, pieces_of(input)), "a watch's chunks do not matter");
  for (const auto& [text, oversized] : frames) check_frame(builder, text, oversized, true);
}

void check_list(detail::EntryBuilder& builder, std::string_view input,
                const std::optional<Json>& list) {
  detail::ListFramer at_once{frame_limit};
  detail::ListFramer piecemeal{frame_limit};
  const Frames frames = frames_of(at_once, {input});
  expect(frames == frames_of(piecemeal, pieces_of(input)), "a list's chunks do not matter");
  const auto page = at_once.finish();
  expect(page.has_value() == piecemeal.finish().has_value(), "chunks do not change the verdict");
  for (const auto& [text, oversized] : frames) check_frame(builder, text, oversized, false);

  if (!page || !list || repeats_a_name(input, *list)) return;
  expect(page->resource_version == string_at(*list, "/metadata/resourceVersion") &&
             page->continue_token == string_at(*list, "/metadata/continue"),
         "a page has the list's metadata");
  const Json& items = list->at("items");
  expect(frames.size() == (items.is_null() ? 0 : items.as_array().size()), "no item is lost");
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const auto& [text, oversized] = frames[index];
    expect(oversized || reference_parse(text) == items.at(index), "a frame is its item");
  }
}

void check_stream(std::string_view input) {
  const auto tree = reference_parse(input);
  // A maker's dictionary depends on what it has seen, so a finding replays only with a new one.
  detail::EntryBuilder builder{{.kind = {"v1", "Pod"},
                                .pointers = {declared_pointers.begin(), declared_pointers.end()},
                                .field_managers = {"keelson"}}};
  check_watch(builder, input);
  check_list(builder, input, tree);
  check_decoding<Sample>(input, tree);
}

const Registration watch_target{"watch", check_stream};

}  // namespace
}  // namespace keelson::fuzz
