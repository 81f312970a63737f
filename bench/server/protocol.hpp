#pragma once
#include "bench/common/pods.hpp"
#include "bench/common/schedule.hpp"

/// \file
/// What passes between keelson-bench and its load server, beside the Kubernetes API.

namespace keelson::bench {

/// The argument with which keelson-bench starts itself as the server.
inline constexpr std::string_view serve_argument = "--serve";

/// On the server's stdin.
struct ServerSetup {
  Population pods;
  double latency_ms = 0;  ///< Before each answer.
};
BOOST_DESCRIBE_STRUCT(ServerSetup, (), (pods, latency_ms))

/// On its stdout, once it listens.
struct ServerAddress {
  std::string url;
  std::string authority;
};
BOOST_DESCRIBE_STRUCT(ServerAddress, (), (url, authority))

/// There are two sets of Pods. A watch with `quiet_selector` gets the second, of `quiet_pods`.
enum class Lane : std::uint8_t { busy, quiet };
BOOST_DESCRIBE_ENUM(Lane, busy, quiet)
inline constexpr std::string_view quiet_selector = "bench/quiet";
inline constexpr std::size_t quiet_pods = 100;

enum class Verb : std::uint8_t {
  play,      ///< Make each change when it is due, however the controller fares.
  hide,      ///< Make the changes and forget them, so that only a new list can find them.
  rehearse,  ///< Reply with the stream that `play` would cause.
  lateness,  ///< Reply with the `Latency` of sending the changes since the last `play`.
};
BOOST_DESCRIBE_ENUM(Verb, play, hide, rehearse, lateness)

/// The body of a POST to `orders_path`.
struct Order {
  Verb verb = Verb::play;
  Lane lane = Lane::busy;
  Schedule schedule;
  Encoding encoding = Encoding::json;  ///< Of a rehearsal.
};
BOOST_DESCRIBE_STRUCT(Order, (), (verb, lane, schedule, encoding))
inline constexpr std::string_view orders_path = "/bench/orders";

/// The server's process. It runs until it is killed.
[[nodiscard]] int serve();

}  // namespace keelson::bench
