#include "net/client/json_fallback.hpp"

namespace keelson::detail {
namespace {
constexpr std::string_view unreadable_protobuf = "UnreadableProtobuf";
}  // namespace

bool JsonFallback::has(const Kind& kind) {
  const std::scoped_lock lock{mutex_};
  return kinds_.contains(kind);
}

Error JsonFallback::add(const Kind& kind, Error why, const ClientOptions& options) {
  why.reason = unreadable_protobuf;
  {
    const std::scoped_lock lock{mutex_};
    if (!kinds_.insert(kind).second) return why;
  }
  options.log.info("asking for JSON from now on, since the protobuf cannot be read",
                   {{"kind", kind.text()}, {"cause", why.text()}});
  options.metrics
      .gauge("keelson_protobuf_fallback",
             "1 for a kind that is asked for in JSON, since its protobuf could not be read.",
             {{"kind", kind.text()}})
      .set(1);
  return why;
}

bool fell_back(const Error& error) {
  return error.code == Errc::malformed && error.reason == unreadable_protobuf;
}

}  // namespace keelson::detail
