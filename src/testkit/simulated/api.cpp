#include "testkit/simulated/api.hpp"

#include <algorithm>

#include "testkit/simulated/encoding.hpp"
#include "testkit/simulated/status.hpp"
#include "testkit/simulated/writes.hpp"

namespace keelson::testkit::simulated {
namespace {

Reply reply_with(Result<HttpResponse> response) {
  return {.response = response ? std::move(*response) : status_response(response.error())};
}

bool has_path(const Resource& resource, const Call& call) {
  if (!call.subresource.empty() && !resource.has_subresource(call.subresource)) return false;
  if (!call.key.ns.empty()) return resource.namespaced;
  return !resource.namespaced || call.verb == Verb::list || call.verb == Verb::watch;
}

}  // namespace

Api::Api(const SimulatedServerOptions& options)
    : storage(options.history, options.clock),
      discovery{.aggregated = options.aggregated_discovery},
      streaming_lists(options.streaming_lists),
      protobuf(options.protobuf),
      logging(options.log_requests) {
  for (Resource& resource : common_kinds()) storage.add_kind(std::move(resource));
}

std::optional<Mishap> Api::receive(const Call& call) {
  if (!logging && faults.empty()) return std::nullopt;
  const SeenRequest seen = call.seen();
  if (logging) log.push_back(seen);
  const auto fault = std::ranges::find_if(
      faults, [&](const Fault& cued) { return cued.times > 0 && matches(cued.match, seen); });
  if (fault == faults.end()) return std::nullopt;
  if (fault->times != always) --fault->times;
  return fault->mishap;
}

Reply Api::answer(const Call& call) {
  if (call.verb == Verb::discovery) return reply_with(answer_discovery(storage, discovery, call));
  if (discovery.failing_groups.contains(call.group)) return reply_with(group_unavailable());
  const Resource* resource = storage.find_resource(call);
  if (resource == nullptr || !has_path(*resource, call)) return reply_with(no_such_path());

  const auto encoded = [&](Reply reply) {
    return protobuf ? as_asked(std::move(reply), resource->kind, call) : std::move(reply);
  };
  if (call.verb == Verb::list) return encoded(reply_with(pager.answer(storage, *resource, call)));
  if (call.verb == Verb::watch) {
    auto feed = open_watch(storage, *resource, call, streaming_lists, holding_watches);
    if (!feed) return encoded(reply_with(feed.error()));
    return encoded({.response = json_response(""), .feed = std::move(*feed)});
  }
  const Form form = form_for(*resource, call);
  if (call.verb != Verb::get) return reply_with(answer_write(storage, *resource, call, form));
  const auto object = storage.table(resource->kind).require(call.key);
  if (!object) return reply_with(object.error());
  return reply_with(json_response(form.text(**object)));
}

}  // namespace keelson::testkit::simulated
