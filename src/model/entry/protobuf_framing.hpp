#pragma once
#include "model/entry/framing.hpp"
#include "model/schema/api_schema.hpp"

#include <memory>

namespace keelson::detail {

/// What a reply in protobuf must hold.
struct ExpectedKind {
  Kind kind;
  const ApiMessage* message = nullptr;
};

/// These validate each object before they give it. A watch's bookmarks and errors come as JSON.
[[nodiscard]] std::unique_ptr<Framer> protobuf_event_framer(ExpectedKind expected);
[[nodiscard]] std::unique_ptr<PageFramer> protobuf_page_framer(ExpectedKind expected);

/// The JSON of a Status in its envelope. Errors: `malformed`.
[[nodiscard]] Result<std::string> protobuf_status_as_json(std::string_view body);
/// An object in its envelope, as JSON that has only its metadata, less `managedFields` and any
/// field that the table lacks. Errors: `malformed`.
[[nodiscard]] Result<std::string> protobuf_metadata_as_json(std::string_view body);

}  // namespace keelson::detail
