#include "model/status/event_index.hpp"
#include "model/status/subject.hpp"
#include "model/status/vocabulary.hpp"

#include <fmt/format.h>

#include <tuple>

namespace keelson::judging {
namespace {

std::string index_key(std::string_view kind, std::string_view ns, std::string_view name) {
  return fmt::format("{}/{}/{}", kind, ns, name);
}

WallTime last_seen(const Json& event) {
  for (const std::string_view field : {"/series/lastObservedTime", "/lastTimestamp", "/eventTime",
                                       "/firstTimestamp", "/metadata/creationTimestamp"}) {
    if (const auto time = parse_time(string_at(event, field))) return *time;
  }
  return {};
}

}  // namespace

void EventIndex::observe(const Object& event) {
  const auto text = [&](std::string_view pointer) { return string_at(event.json, pointer); };
  events_.put(
      event.key(),
      index_key(text("/involvedObject/kind"), text("/involvedObject/namespace"),
                text("/involvedObject/name")),
      {.uid = std::string{text("/involvedObject/uid")},
       .time = last_seen(event.json),
       .resource_version = lenient_integer_at(event.json, "/metadata/resourceVersion").value_or(0),
       .reason = std::string{text("/reason")},
       .message = std::string{text("/message")}});
}

const EventIndex::Event* EventIndex::newest(const Involved& object) const {
  const Event* newest = nullptr;
  for (const auto& [key, event] :
       events_.of(index_key(object.kind, object.key.ns, object.key.name))) {
    if (!object.uid.empty() && !event.uid.empty() && event.uid != object.uid) continue;
    if (newest == nullptr || std::tie(event.time, event.resource_version) >
                                 std::tie(newest->time, newest->resource_version)) {
      newest = &event;
    }
  }
  return newest;
}

std::optional<StatusVerdict> outcome_in(const EventIndex::Event& event) {
  std::string message =
      "It has been removed; its newest Event is " + describe_cause(event.reason, event.message);
  if (event.reason == "Completed") return current(std::move(message));
  if (is_among(event.reason,
               "BackoffLimitExceeded DeadlineExceeded FailedIndexes "
               "MaxFailedIndexesExceeded PodFailurePolicy")) {
    return failed("JobFailed", std::move(message));
  }
  return std::nullopt;
}

}  // namespace keelson::judging
