#include <keelson/kinds/apps.hpp>
#include "fuzz/target.hpp"
#include "model/entry/entry_builder.hpp"
#include "model/entry/wire_format.hpp"
#include "model/protobuf/validate.hpp"
#include "model/protobuf/wire.hpp"

namespace keelson::fuzz {
namespace {

template <class T>
void check_struct(const Entry& entry, const Json& tree) {
  const auto direct = entry.as<T>();
  const auto wanted = from_json<T>(tree);
  expect(direct.has_value() == wanted.has_value(), "protobuf and its JSON decode alike");
  if (direct) expect(to_json(*direct) == to_json(*wanted), "both give the same struct");
}

void check_message(const Kind& kind, detail::Frame frame) {
  expect(parse_json(with_type(frame, kind, false)).has_value(), "what is valid has JSON");
  detail::EntryBuilder builder{
      {.kind = kind,
       .pointers = {"/spec/nodeName", "/metadata/labels/a", "/spec/volumes/0/secret", "/kind"},
       .field_managers = {"keelson"}}};
  builder.scan_object(frame);
  const Ref<Entry> entry = builder.make();
  std::ignore = entry->labels();
  std::ignore = entry->owners();
  const auto object = entry->as();
  expect(object && parse_json(entry->applied_fields()), "its entry has JSON");
  expect(find_at(object->json, "/metadata/managedFields") == nullptr, "it has no managedFields");
  check_struct<Pod>(*entry, object->json);
  check_struct<Deployment>(*entry, object->json);
  check_struct<Secret>(*entry, object->json);
}

std::vector<std::string> protobuf_frames(detail::Framer& framer, const Kind& kind,
                                         const std::vector<std::string_view>& chunks) {
  std::vector<std::string> frames;
  for (const std::string_view chunk : chunks) {
    framer.feed(chunk);
    while (const auto frame = framer.next()) {
      frames.emplace_back(frame->text);
      if (frame->message == nullptr) {
        expect(parse_json(frame->text).has_value(), "a bookmark or an error is JSON");
      } else if (chunks.size() == 1) {
        check_message(kind, *frame);
      }
    }
  }
  if (framer.fault) expect_refusal(*framer.fault, Errc::malformed);
  return frames;
}

/// The input is tried as a watch and a list of Pods, and as a kind that its first byte picks.
void check_protobuf(std::string_view input) {
  const Kind pod{"v1", "Pod"};
  const detail::WireFormat format{pod, false, true};
  const auto events = [&] { return std::move(*format.event_framer(detail::protobuf_media_type)); };
  const auto items = [&] { return std::move(*format.page_framer(detail::protobuf_media_type)); };
  expect(
      protobuf_frames(*events(), pod, {input}) == protobuf_frames(*events(), pod, pieces_of(input)),
      "a watch's chunks do not matter");
  expect(
      protobuf_frames(*items(), pod, {input}) == protobuf_frames(*items(), pod, pieces_of(input)),
      "a list's chunks do not matter");
  for (const auto& json :
       {detail::protobuf_metadata_as_json(input), detail::protobuf_status_as_json(input)})
    expect(!json || parse_json(*json).has_value(), "a reply becomes JSON or is refused");
  if (input.empty()) return;

  const auto kinds = detail::api_kinds();
  const detail::ApiKind& picked = kinds[static_cast<unsigned char>(input[0]) % kinds.size()];
  input.remove_prefix(1);
  if (auto valid = validate_protobuf(*picked.message, input); !valid)
    return expect_refusal(valid.error(), Errc::malformed);
  check_message({"v1", picked.name}, {.text = input, .message = picked.message});
}

const Registration protobuf_target{"protobuf", check_protobuf};

}  // namespace
}  // namespace keelson::fuzz
