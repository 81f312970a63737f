#pragma once
#include <boost/describe/enum.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace keelson::simulation {

enum class Fault : std::uint8_t {
  dropped_stream,    ///< A watch or list breaks, and what was on its way is lost.
  truncated_stream,  ///< It breaks in the middle of an object.
  silent_stream,     ///< It sends nothing more, not even its end.
  lagging_stream,    ///< It stalls for a while, so that one cache is staler than the others.
  expired_version,   ///< 410, after the server has forgotten its history.
  throttled,         ///< 429, with or without Retry-After.
  server_error,      ///< 5xx. A write may have landed.
  unreachable,
  unanswered,     ///< The request times out. A write may have landed.
  lost_reply,     ///< A write lands, and the connection breaks.
  slow,           ///< Seconds pass on the way there or back.
  crash,          ///< The process dies right after a write, with no clean-up.
  restart,        ///< It is told to stop.
  lost_rights,    ///< A replica may no longer list or watch some kinds. Its open watches go on.
  new_version,    ///< A definition serves another version in place of the one that it did.
  restore,        ///< etcd goes back to a backup, and moves on from there before anyone reconnects.
  outside_write,  ///< Someone undoes a loop's write the moment that it lands.
  relabelled,     ///< A namespace leaves the selection, or joins it again.
};
BOOST_DESCRIBE_ENUM(Fault, dropped_stream, truncated_stream, silent_stream, lagging_stream,
                    expired_version, throttled, server_error, unreachable, unanswered, lost_reply,
                    slow, crash, restart, lost_rights, new_version, restore, outside_write,
                    relabelled)

using PerFault = std::map<Fault, std::size_t>;

template <class Enum>
[[nodiscard]] std::vector<Enum> every() {
  std::vector<Enum> values;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>(
      [&](auto described) { values.push_back(described.value); });
  return values;
}

template <class Enum>
[[nodiscard]] const char* name_of(Enum value) {
  return boost::describe::enum_to_string(value, "?");
}

}  // namespace keelson::simulation
