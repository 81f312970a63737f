#pragma once
#include "testkit/simulated/api.hpp"

/// \file
/// The server works in JSON, which this turns into protobuf on the way out.

namespace keelson::testkit::simulated {

/// The reply to a list or watch, in protobuf if the call asks for that first and the kind has it.
[[nodiscard]] Reply as_asked(Reply reply, const Kind& kind, const Call& call);

/// Lines of a watch as protobuf. What is not a whole event, having been cut or injected, becomes a
/// frame that is cut short or garbled in turn.
[[nodiscard]] std::string protobuf_events(std::string_view lines);

}  // namespace keelson::testkit::simulated
