#pragma once
#include "model/entry/framing.hpp"

#include <cstdint>
#include <memory>

namespace keelson::detail {

enum class Body : std::uint8_t { list, events };

/// An encoding in which the server sends lists and watches. Its framers give each object or event
/// as JSON. A request offers them all, and the reply's Content-Type picks one, since custom
/// resources and users' transports answer in JSON whatever was asked.
///
/// Threads: any. Lifetime: static.
struct WireFormat {
  std::string_view media_type;
  std::unique_ptr<PageFramer> (*page_framer)();
  std::unique_ptr<Framer> (*event_framer)();

  /// The Accept header. A server that cannot send metadata alone may send whole objects.
  [[nodiscard]] static std::string accept(Body body, bool metadata_only);
  /// JSON, unless the type names another of Kubernetes' encodings. Errors: `malformed`.
  [[nodiscard]] static Result<const WireFormat*> of(std::optional<std::string_view> content_type);
};

}  // namespace keelson::detail
