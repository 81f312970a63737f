#include "testkit/simulated/lists.hpp"

#include <fmt/format.h>

#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

bool wants_metadata(const Call& call) {
  return call.header_has("Accept", "as=PartialObjectMetadata");
}

Error version_too_large(std::uint64_t wanted, std::uint64_t current) {
  Error error =
      refusal(504, fmt::format("Too large resource version: {}, current: {}", wanted, current));
  error.causes.push_back(
      {.reason = "ResourceVersionTooLarge", .message = "Too large resource version"});
  return error;
}

void add_current_objects(Feed& feed, const Table& table) {
  for (const auto& [key, object] : table.objects) feed.add_initial(object);
}

void add_history(Feed& feed, const Table& table, std::uint64_t after) {
  if (after < table.oldest_version) {
    feed.add_error(refusal(
        410, fmt::format("too old resource version: {} ({})", after, table.oldest_version)));
  }
  for (const Transition& change : table.history) feed.add(change);
}

}  // namespace

Form form_for(const Resource& resource, const Call& call) {
  return wants_metadata(call) ? Form::metadata_only() : Form{resource.kind};
}

Result<Pager::Position> Pager::start_of_page(const Table& table, std::uint64_t version,
                                             const Call& call) const {
  if (!call.parameter("continue").empty()) {
    if (!call.parameter("resourceVersion").empty()) {
      return refusal(400, "a continue token cannot come with a resourceVersion");
    }
    const auto found = snapshots_.find(call.number("continue"));
    if (found == snapshots_.end()) return refusal(410, "the continue token has expired");
    return found->second;
  }
  if (call.number("resourceVersion") > version) {
    return version_too_large(call.number("resourceVersion"), version);
  }
  Snapshot snapshot{.version = version};
  snapshot.objects.reserve(table.objects.size());
  for (const auto& [key, object] : table.objects) snapshot.objects.push_back(object);
  return Position{.snapshot = std::make_shared<const Snapshot>(std::move(snapshot))};
}

std::string Pager::token_for(Position position) {
  constexpr std::size_t tokens_kept = 256;
  if (snapshots_.size() == tokens_kept) snapshots_.erase(snapshots_.begin());
  snapshots_.emplace(++last_token_, std::move(position));
  // Real tokens are base64, so these too hold characters that a query must escape.
  return fmt::format("{}+/=", last_token_);
}

Result<HttpResponse> Pager::answer(Storage& storage, const Resource& resource, const Call& call) {
  const auto filter = Filter::of(call);
  if (!filter) return filter.error();
  auto at = start_of_page(storage.table(resource.kind), storage.version(), call);
  if (!at) return at.error();

  const auto& objects = at->snapshot->objects;
  const std::uint64_t limit = call.number("limit");
  std::vector<const Stored*> page;
  for (; at->index < objects.size() && (limit == 0 || page.size() < limit); ++at->index) {
    if (filter->matches(*objects[at->index])) page.push_back(objects[at->index].get());
  }

  const bool partial = wants_metadata(call);
  const Kind kind = partial ? Kind{"meta.k8s.io/v1", "PartialObjectMetadataList"}
                            : Kind{resource.kind.api_version(), resource.kind.name + "List"};
  std::string body = fmt::format(R"({}"metadata":{{"resourceVersion":"{}")", Form{kind}.opening(),
                                 at->snapshot->version);
  if (at->index < objects.size()) body += fmt::format(R"(,"continue":"{}")", token_for(*at));
  body += R"(},"items":[)";
  const Form form = partial ? Form::metadata_only() : Form{};
  for (const Stored* object : page) {
    if (object != page.front()) body += ',';
    form.append(body, *object);
  }
  body += "]}\n";
  return json_response(std::move(body));
}

Result<std::shared_ptr<Feed>> open_watch(Storage& storage, const Resource& resource,
                                         const Call& call, StreamingLists streaming, bool held) {
  auto filter = Filter::of(call);
  if (!filter) return filter.error();
  const bool streams = call.flag("sendInitialEvents");
  if (streams && streaming == StreamingLists::refused) {
    return refusal(422, "sendInitialEvents is forbidden unless the WatchList feature is enabled");
  }
  if (streams && call.parameter("resourceVersionMatch") != "NotOlderThan") {
    return refusal(422, "sendInitialEvents needs resourceVersionMatch=NotOlderThan");
  }

  const std::uint64_t after = streams ? 0 : call.number("resourceVersion");
  FeedSettings settings{.form = form_for(resource, call),
                        .filter = std::move(*filter),
                        .after_version = after,
                        .bookmarks = call.flag("allowWatchBookmarks")};
  if (const auto seconds = call.number("timeoutSeconds"))
    settings.timeout = std::chrono::seconds{seconds};
  auto feed = std::make_shared<Feed>(std::move(settings));
  feed->hold(held);

  Table& table = storage.table(resource.kind);
  table.feeds.push_back(feed);
  if (streams && streaming == StreamingLists::error_in_stream) {
    feed->add_error(refusal(500, "the storage does not support RequestWatchProgress"));
  } else if (after == 0) {
    add_current_objects(*feed, table);
  } else {
    add_history(*feed, table, after);
  }
  if (streams && streaming == StreamingLists::served)
    feed->add_end_of_initial_events(storage.version());
  return feed;
}

}  // namespace keelson::testkit::simulated
