#include "model/entry/wire_format.hpp"

#include <fmt/format.h>

namespace keelson::detail {
namespace {

constexpr WireFormat json_format{
    .media_type = "application/json",
    .page_framer = []() -> std::unique_ptr<PageFramer> { return std::make_unique<ListFramer>(); },
    .event_framer = []() -> std::unique_ptr<Framer> { return std::make_unique<LineFramer>(); }};

}  // namespace

std::string WireFormat::accept(Body body, bool metadata_only) {
  if (!metadata_only) return std::string{json_format.media_type};
  return fmt::format("{0};as=PartialObjectMetadata{1};g=meta.k8s.io;v=v1,{0}",
                     json_format.media_type, body == Body::list ? "List" : "");
}

Result<const WireFormat*> WireFormat::of(std::optional<std::string_view> content_type) {
  const std::string_view type = content_type.value_or("");
  if (type.starts_with("application/vnd.kubernetes.protobuf") ||
      type.starts_with("application/cbor"))
    return Error{Errc::malformed, fmt::format("the reply is in {}, which was not asked for", type)};
  return &json_format;
}

}  // namespace keelson::detail
