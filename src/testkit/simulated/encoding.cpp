#include "testkit/simulated/encoding.hpp"

#include <keelson/testkit/protobuf.hpp>

namespace keelson::testkit::simulated {

Reply as_asked(Reply reply, const Kind& kind, const Call& call) {
  const bool partial = call.header_has("Accept", "as=PartialObjectMetadata");
  const bool asked =
      find_header(call.request.headers, "Accept").value_or("").starts_with(protobuf_media_type);
  // A refusal of metadata alone is JSON, as the real server's is.
  if (!asked || (partial ? !reply.response.ok() : !has_protobuf(kind))) return reply;
  std::string type{protobuf_media_type};
  if (reply.feed) {
    reply.protobuf_feed = true;
    type += ";stream=watch";
  } else if (const auto body = parse_json(reply.response.body)) {
    reply.response.body = to_protobuf(*body);
  } else {
    return reply;
  }
  reply.response.headers = {{"Content-Type", type}};
  return reply;
}

std::string protobuf_events(std::string_view lines) {
  std::string out;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    const bool whole = line.size() < lines.size();
    lines.remove_prefix(line.size() + (whole ? 1 : 0));
    const auto event = parse_json(line);
    const Json* object = event ? find_at(*event, "/object") : nullptr;
    if (object != nullptr && has_protobuf(Object{*object}.kind())) {
      append_protobuf_event(out, string_at(*event, "/type"), to_protobuf(*object));
    } else {
      append_protobuf_event(out, "MODIFIED", line);
    }
    if (!whole) out.pop_back();
  }
  return out;
}

}  // namespace keelson::testkit::simulated
