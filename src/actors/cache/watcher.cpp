#include "actors/cache/watcher.hpp"

#include <keelson/detail/time_slice.hpp>
#include "model/object/resource_version.hpp"
#include "net/client/status.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::chrono::minutes shortest_page_timeout{2};

bool ends_streaming_list(std::string_view bookmark) {
  const auto json = parse_json(bookmark);
  return json && string_at(*json, "/metadata/annotations/k8s.io~1initial-events-end") == "true";
}

}  // namespace

Watcher::Watcher(Informer& informer, Partition& partition, WatcherSetup setup)
    : informer_(&informer),
      partition_(&partition),
      setup_(std::move(setup)),
      log_(setup_.client->options.log.with("watch", informer.name())),
      plan_(setup_.tuning) {}

Task<Result<void>> Watcher::run() {
  while (true) {
    auto outcome = co_await take_step();
    if (!outcome && !outcome.is(Errc::cancelled)) outcome = co_await on_failure(outcome.error());
    staged_ = std::vector<Listed>{};
    if (outcome)
      outcome = co_await sleep_for(jittered(plan_.delay(), 1), setup_.client->options.clock);
    if (!outcome) co_return outcome;
  }
}

Task<Result<void>> Watcher::take_step() {
  auto outcome = co_await find_kind();
  step_began_ = this_moment();
  if (outcome && (plan_.step() == WatchStep::stream_list || plan_.step() == WatchStep::watch)) {
    co_return co_await watch();
  }
  if (outcome) {
    auto step = plan_.step() == WatchStep::verify ? verify() : list_in_pages();
    outcome = co_await std::move(step);
  }
  if (!outcome) plan_.failed(outcome.error());
  co_return outcome;
}

Task<Result<void>> Watcher::find_kind() {
  const ClientCore& client = *setup_.client;
  while (true) {
    auto resource = co_await client.discovery->resolve(&client.channel, informer_->kind());
    if (!resource) co_return resource.error();
    resource_ = std::move(*resource);
    informer_->found(resource_);
    if (resource_->namespaced || partition_ == &informer_->partitions().front()) break;
    // A cluster-scoped kind needs one watcher, however many namespaces were named.
    informer_->report(*partition_, WatchPhase::watching);
    informer_->report_synced(*partition_);
    informer_->tell_quiet();
    if (auto slept = co_await sleep_for(setup_.tuning.watch_timeout, client.options.clock); !slept)
      co_return slept;
  }
  if (!builder_ || builder_->kind() != resource_->kind) {
    builder_.emplace(EntryRecipe{.kind = resource_->kind,
                                 .metadata_only = informer_->watch().metadata_only,
                                 .pointers = informer_->watch().pointers,
                                 .field_managers = setup_.field_managers});
  }
  co_return Result<void>{};
}

Task<Result<void>> Watcher::on_failure(Error error) {
  ++informer_->errors;
  const bool absent = error.code == Errc::unknown_kind;
  // Either the URL or discovery may be wrong for a moment. When both say so, the objects are gone.
  if (absent && error.http_status == 404) {
    path_gone_ = true;
  } else if (absent && std::exchange(path_gone_, false) && has_listed_) {
    staged_.clear();
    if (auto emptied = co_await commit(""); !emptied) co_return emptied;
    plan_.failed(error);
  }
  if (std::string text = error.text(); text != last_complaint_) {
    log_.write(error.code == Errc::expired ? LogLevel::debug : LogLevel::warning,
               absent ? "waiting for the kind to be served" : "the watch will try again",
               {{"error", text}});
    last_complaint_ = std::move(text);
  }
  informer_->report(*partition_, absent ? WatchPhase::absent : WatchPhase::retrying,
                    std::move(error));
  co_return Result<void>{};
}

ListOptions Watcher::selection() const {
  const Watch& wanted = informer_->watch();
  return {.ns = resource_->namespaced ? partition_->ns : "",
          .labels = wanted.labels,
          .fields = wanted.fields,
          .metadata_only = wanted.metadata_only,
          .page_size = plan_.page_size(),
          .timeout = std::max<Duration>(setup_.client->options.timeout, shortest_page_timeout)};
}

Ref<Entry> Watcher::entry_for(const Scan& scan, bool reuse) {
  if (scan.name.empty()) {
    ++informer_->errors;
    log_.error("skipping an object that cannot be identified",
               {{"error", scan.problem.value_or("it has no name")}});
    return nullptr;
  }
  if (reuse && has_listed_) {
    Ref<Entry> held = informer_->table().find(scan.ns, scan.name);
    if (held && held->uid() == scan.uid && held->resource_version() == scan.resource_version)
      return held;
  }
  Ref<Entry> entry = builder_->make();
  if (scan.problem) {
    ++informer_->errors;
    log_.error("skipping an object that cannot be read",
               {{"object", entry->key().text()}, {"error", *scan.problem}});
  }
  return entry;
}

void Watcher::advance(std::string_view version) {
  plan_.advanced(version);
  partition_->version = version_number(plan_.version()).value_or(0);
}

Task<Result<void>> Watcher::commit(std::string version) {
  std::vector<Notice> notices;
  informer_->table().replace(selection().ns, std::exchange(staged_, {}), notices);
  plan_.listed(version);
  advance(version);
  informer_->report_up_to_date(*partition_, step_began_);
  const bool first = !std::exchange(has_listed_, true);
  if (!first) ++informer_->relists;
  TimeSlice slice;
  for (Notice& notice : notices) {
    notice.change.initial = first;
    informer_->tell(notice);
    notice = {};
    if (!slice.spent()) continue;
    std::ignore = co_await yield();  // The table has changed, so even a cancelled list is told.
    slice.restart();
  }
  informer_->report_synced(*partition_);
  informer_->tell_quiet();
  co_return Result<void>{};
}

Task<Result<void>> Watcher::list_in_pages() {
  if (!informer_->failure()) informer_->report(*partition_, WatchPhase::listing);
  const auto version = co_await setup_.client->list(resource_, selection(), [this](Frame frame) {
    if (auto entry = entry_for(builder_->scan_object(frame), true))
      staged_.push_back({std::move(entry)});
  });
  if (!version) co_return version.error();
  if (version->empty())
    co_return Error{Errc::malformed, "the list has no resourceVersion to watch from"};
  partition_->contact = std::chrono::steady_clock::now();
  co_return co_await commit(*version);
}

Task<Result<void>> Watcher::verify() {
  // Without selectors, so that the server stops at its first object rather than search for a match.
  // A field selector stays, since it may be what RBAC allows.
  ListOptions which = selection();
  which.labels.clear();
  which.page_size = 1;
  which.timeout.reset();
  const auto version =
      co_await setup_.client->list(resource_, std::move(which), [](Frame) {}, true);
  if (!version) co_return version.error();
  plan_.verified(*version);
  co_return Result<void>{};
}

Result<HttpRequest> Watcher::watch_request(bool with_objects) const {
  auto path = collection_path(*resource_, selection());
  if (!path) return path.error();
  const auto timeout =
      std::chrono::ceil<std::chrono::seconds>(jittered(setup_.tuning.watch_timeout, 1));
  add_parameter(*path, "watch", "true");
  add_parameter(*path, "allowWatchBookmarks", "true");
  add_parameter(*path, "timeoutSeconds", std::to_string(timeout.count()));
  if (with_objects) {
    add_parameter(*path, "sendInitialEvents", "true");
    add_parameter(*path, "resourceVersionMatch", "NotOlderThan");
  } else {
    add_parameter(*path, "resourceVersion", plan_.version());
  }
  return api_get(std::move(*path), timeout + setup_.tuning.margin,
                 informer_->watch().metadata_only
                     ? "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
                     : "application/json");
}

Result<std::optional<std::string>> Watcher::on_event(Frame frame, Stream& stream) {
  const Scan& scan = builder_->scan_event(frame);
  if (scan.event == EventKind::error) return error_from_status(scan.object, 0);
  // There is no telling what a garbled event changed, so the only safe way on is a new list.
  if (scan.problem && scan.name.empty() && !frame.oversized)
    return Error{Errc::malformed, *scan.problem};
  if (scan.event == EventKind::unknown) return std::nullopt;

  if (stream.listing) {
    if (scan.event != EventKind::bookmark) {
      if (auto entry = entry_for(scan, true))
        staged_.push_back({std::move(entry), scan.event == EventKind::deleted});
    } else if (ends_streaming_list(scan.object)) {
      return std::string{scan.resource_version};
    }
    return std::nullopt;
  }

  stream.heard = true;
  if (auto entry = scan.event == EventKind::bookmark ? nullptr : entry_for(scan, false)) {
    informer_->events.fetch_add(1, std::memory_order_relaxed);
    if (scan.event == EventKind::deleted) {
      informer_->table().erase(std::move(entry), notices_);
    } else {
      informer_->table().put(std::move(entry), notices_);
    }
  }
  advance(scan.resource_version);
  for (const Notice& notice : notices_) informer_->tell(notice);
  notices_.clear();
  return std::nullopt;
}

Task<Result<void>> Watcher::follow(Stream* stream) {
  auto request = watch_request(stream->listing);
  if (!request) co_return request.error();
  const auto body = co_await setup_.client->channel.open(std::move(*request));
  if (!body) co_return body.error();
  const auto settle = [this] {
    path_gone_ = false;
    informer_->report(*partition_, WatchPhase::watching);
  };
  if (!stream->listing) settle();

  LineFramer framer;
  for (TimeSlice slice;; ++stream->chunks) {
    partition_->contact = std::chrono::steady_clock::now();
    const auto chunk = co_await (*body)->read();
    if (!chunk) co_return chunk.error();
    if (chunk->empty()) co_return Result<void>{};
    framer.feed(*chunk);
    while (const auto frame = framer.next()) {
      auto list_version = on_event(*frame, *stream);
      if (!list_version) co_return list_version.error();
      if (!*list_version) continue;
      stream->listing = false;
      stream->committing = true;
      settle();
      if (auto committed = co_await commit(std::move(**list_version)); !committed)
        co_return committed;
      stream->committing = false;
    }
    if (!stream->listing) informer_->tell_quiet();
    if (!slice.spent()) continue;
    if (auto resumed = co_await yield(); !resumed) co_return resumed;
    slice.restart();
  }
}

Task<Result<void>> Watcher::follow_with_watchdog(Stream* stream) {
  if (stream->listing && !informer_->failure()) informer_->report(*partition_, WatchPhase::listing);
  Result<void> outcome;
  const TaskGroup reader;
  reader.spawn(co_await boost::asio::this_coro::executor,
               [this, stream, &outcome]() -> Task<Result<void>> {
                 outcome = co_await follow(stream);
                 stream->ended.open();
                 co_return Result<void>{};
               });
  const WatchTuning& tuning = setup_.tuning;
  const Duration interval = std::min(tuning.stream_silence, tuning.watch_silence);
  bool silent = false;
  for (Duration quiet{}; !silent;) {
    const std::uint64_t chunks = stream->chunks;
    const auto waited = co_await stream->ended.wait_for(interval);
    if (!waited.is(Errc::timed_out)) break;
    quiet = stream->chunks == chunks && !stream->committing ? quiet + interval : Duration{};
    silent = quiet >= (stream->listing ? tuning.stream_silence : tuning.watch_silence);
  }
  if (silent) reader.cancel();
  if (auto joined = co_await reader.join(); !joined) co_return joined;
  if (!silent) co_return outcome;
  if (stream->listing) co_return Error{Errc::timed_out, "the streaming list fell silent"};
  // A proxy may have swallowed the connection, which TCP cannot tell. Since not every server sends
  // bookmarks, this is no error: the watch ends like any other that brought no news.
  stream->heard = false;
  co_return Result<void>{};
}

Task<Result<void>> Watcher::watch() {
  Stream stream{.listing = plan_.step() == WatchStep::stream_list};
  const TimePoint started = steady_now();
  auto outcome = co_await follow_with_watchdog(&stream);
  if (outcome.is(Errc::cancelled)) co_return outcome;
  informer_->tell_quiet();
  if (!outcome) {
    outcome =
        setup_.client->explain(outcome.error(), "watching", {resource_, {selection().ns, ""}});
  }
  if (stream.heard) last_complaint_.clear();
  plan_.stream_ended({outcome, stream.heard, steady_now() - started});
  if (!outcome && stream.listing && plan_.step() == WatchStep::paged_list) {
    log_.debug("listing in pages instead of a stream", {{"error", outcome.error().text()}});
    co_return Result<void>{};
  }
  co_return outcome;
}

}  // namespace keelson::detail
