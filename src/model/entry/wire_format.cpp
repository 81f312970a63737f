#include "model/entry/wire_format.hpp"

#include "model/protobuf/wire.hpp"

#include <fmt/format.h>

namespace keelson::detail {

WireFormat::WireFormat(const Kind& kind, bool metadata_only, bool allowed)
    : metadata_only_(metadata_only) {
  if (!allowed) return;
  protobuf_ = metadata_only ? ExpectedKind{{"meta.k8s.io/v1", "PartialObjectMetadata"},
                                           &partial_object_message()}
                            : ExpectedKind{kind, message_of(kind)};
}

std::string WireFormat::accept(Body body) const {
  const std::string as = metadata_only_
                             ? fmt::format(";as=PartialObjectMetadata{};g=meta.k8s.io;v=v1",
                                           body == Body::list ? "List" : "")
                             : "";
  std::string types;
  if (protobuf_.message != nullptr) types = fmt::format("{}{},", protobuf_media_type, as);
  if (metadata_only_) types += fmt::format("application/json{},", as);
  return types + "application/json";
}

Result<bool> WireFormat::is_protobuf(std::string_view content_type) const {
  const bool protobuf = content_type.starts_with(protobuf_media_type);
  if (protobuf ? protobuf_.message != nullptr : !content_type.starts_with("application/cbor"))
    return protobuf;
  return Error{Errc::malformed,
               fmt::format("the reply is in {}, which was not asked for", content_type)};
}

Result<std::unique_ptr<PageFramer>> WireFormat::page_framer(std::string_view content_type) const {
  const auto protobuf = is_protobuf(content_type);
  if (!protobuf) return protobuf.error();
  return *protobuf ? protobuf_page_framer(protobuf_) : std::make_unique<ListFramer>();
}

Result<std::unique_ptr<Framer>> WireFormat::event_framer(std::string_view content_type) const {
  const auto protobuf = is_protobuf(content_type);
  if (!protobuf) return protobuf.error();
  return *protobuf ? protobuf_event_framer(protobuf_) : std::make_unique<LineFramer>();
}

}  // namespace keelson::detail
