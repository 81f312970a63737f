#pragma once
#include <keelson/json.hpp>
#include <keelson/key.hpp>

#include <span>
#include <string>
#include <string_view>

/// \file
/// Writes protobuf as the API server does, for servers that stand in for it. A member that
/// keelson's schema lacks, or whose value is of another type, becomes a field of an unknown number,
/// as a newer server's would be. Unlike the server, it leaves off the wire what the JSON leaves
/// out.

namespace keelson::testkit {

inline constexpr std::string_view protobuf_media_type = "application/vnd.kubernetes.protobuf";

/// Whether these can write objects and lists of the kind.
[[nodiscard]] bool has_protobuf(const Kind& kind);

/// Whether `object` is of such a kind, and has no member that would become an unknown field.
[[nodiscard]] bool fits_protobuf(const Json& object);

/// A reply's body: an object, a list of them or a Status. Throws for a kind that has no protobuf.
[[nodiscard]] std::string to_protobuf(const Json& object);

/// The start of the same for a list that has no items yet, and what must follow that for each of
/// `objects`, which are as `to_protobuf` gave them: so that a long list need not be copied whole.
[[nodiscard]] std::string protobuf_list_head(const Json& list,
                                             std::span<const std::string> objects);
void append_protobuf_item(std::string& out, std::string_view object);

/// Appends one event of a watch. `object` is what `to_protobuf` gave.
void append_protobuf_event(std::string& out, std::string_view type, std::string_view object);

}  // namespace keelson::testkit
