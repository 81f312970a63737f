#pragma once
#include "model/entry/protobuf_framing.hpp"

#include <cstdint>
#include <memory>

namespace keelson::detail {

enum class Body : std::uint8_t { list, events };

/// The encodings that a list or a watch offers the server. The reply's Content-Type picks one,
/// since aggregated servers and users' transports answer in JSON whatever was asked.
class WireFormat {
 public:
  /// Protobuf is offered, if it is `allowed`, for a kind that the table has or for metadata alone.
  WireFormat(const Kind& kind, bool metadata_only, bool allowed);

  /// The Accept header. A server that cannot send metadata alone may send whole objects.
  [[nodiscard]] std::string accept(Body body) const;

  /// Errors: `malformed`, for one of Kubernetes' other encodings.
  [[nodiscard]] Result<std::unique_ptr<PageFramer>> page_framer(
      std::string_view content_type) const;
  [[nodiscard]] Result<std::unique_ptr<Framer>> event_framer(std::string_view content_type) const;

 private:
  [[nodiscard]] Result<bool> is_protobuf(std::string_view content_type) const;

  ExpectedKind protobuf_;  // With no message if it is not offered.
  bool metadata_only_;
};

}  // namespace keelson::detail
