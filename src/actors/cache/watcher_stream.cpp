#include <keelson/detail/time_slice.hpp>
#include "actors/cache/watcher.hpp"
#include "net/client/status.hpp"

#include <boost/asio/this_coro.hpp>

/// \file
/// How a watcher follows one stream: a watch, or a streaming list.

namespace keelson::detail {
namespace {

/// How much sooner than ours the server's clock may end a watch.
constexpr std::chrono::milliseconds clock_drift{100};

/// What another shard's object counts for in the progress of a streaming list.
constexpr std::size_t passed_over_weight = 1024;

bool ends_streaming_list(std::string_view bookmark) {
  const auto json = parse_json(bookmark);
  return json && string_at(*json, "/metadata/annotations/k8s.io~1initial-events-end") == "true";
}

}  // namespace

Result<HttpRequest> Watcher::watch_request(const Stream& stream, const WireFormat& format) const {
  auto path = collection_path(*resource_, selection());
  if (!path) return path.error();
  add_parameter(*path, "watch", "true");
  add_parameter(*path, "allowWatchBookmarks", "true");
  add_parameter(*path, "timeoutSeconds", std::to_string(stream.timeout / std::chrono::seconds{1}));
  if (stream.progress.listing) {
    add_parameter(*path, "sendInitialEvents", "true");
    add_parameter(*path, "resourceVersionMatch", "NotOlderThan");
  } else {
    add_parameter(*path, "resourceVersion", plan_.resume_from());
  }
  return api_get(std::move(*path), stream.timeout + informer_->tuning().margin,
                 format.accept(Body::events));
}

void Watcher::on_change(const Scan& scan, Stream& stream) {
  if (diverts(scan)) return;
  if (scan.event == EventKind::added) {
    // A server that cannot resume sends what it has, and nothing of what was deleted meanwhile.
    const Ref<Entry> held = partition_->table.find(scan.ns, scan.name);
    const bool repeated = held && is_unchanged(*held, scan, true);
    stream.restarted = stream.restarted || repeated;
    if (repeated) return;
  }
  plan_.advanced(scan.resource_version, scan.uid);
  Ref<Entry> entry = make_entry(scan);
  if (!entry) return;
  if (!awaited_.empty()) awaited_.erase(entry->key());
  informer_->count_event();
  informer_->apply(*partition_, std::move(entry), scan.event == EventKind::deleted, version());
}

Result<Watcher::Flow> Watcher::on_event(const Scan& scan, bool oversized, Stream& stream) {
  if (scan.event == EventKind::error) return error_from_status(scan.object, 0);
  // There is no telling what a garbled event changed, so the only safe way on is a new list.
  if (scan.problem && scan.name.empty() && !oversized) return Error{Errc::malformed, *scan.problem};
  if (scan.event == EventKind::unknown) {
    if (scan.object.empty() && !oversized) return Error{Errc::malformed, "it sent no event"};
    return Flow::go_on;
  }
  const bool bookmark = scan.event == EventKind::bookmark;
  if (stream.progress.listing) {
    if (bookmark) return ends_streaming_list(scan.object) ? Flow::list_complete : Flow::go_on;
    if (scan.unwanted) stream.progress.staged_bytes += passed_over_weight;
    if (scan.event == EventKind::deleted) {
      staged_.entries.erase(scan.ns, scan.name);
    } else {
      stage(scan);
    }
  } else if (plan_.step() == WatchStep::replay) {
    if (!plan_.is_last_event(scan.uid, scan.resource_version)) return Flow::stop;
    plan_.replayed();
  } else if (bookmark) {
    stream.heard = true;
    plan_.advanced(scan.resource_version);
    partition_->version = version();
  } else {
    stream.heard = true;
    on_change(scan, stream);
  }
  return Flow::go_on;
}

Task<Result<void>> Watcher::open_stream(Stream* stream) {
  const WireFormat format = client_->wire_format(resource_->kind, informer_->watch().metadata_only);
  auto request = watch_request(*stream, format);
  if (!request) co_return request.error();
  auto body = co_await client_->channel.open(std::move(*request));
  if (!body) co_return body.error();
  auto framer =
      format.event_framer(find_header((*body)->head().headers, "Content-Type").value_or(""));
  if (!framer) co_return framer.error();
  stream->body = std::move(*body);
  stream->framer = std::move(*framer);
  stream->framer->wanted = filter_for(stream);
  stream->progress.open = true;
  if (!stream->progress.listing) informer_->report(*partition_, WatchPhase::watching);
  co_return Result<void>{};
}

Result<Watcher::Flow> Watcher::take_frames(Stream& stream) {
  Framer& framer = *stream.framer;
  while (const auto frame = framer.next()) {
    ++stream.progress.frames;
    const Scan& scan = builder_->scan_event(*frame, framer.wanted);
    auto flow = on_event(scan, frame->oversized, stream);
    if (flow && *flow == Flow::list_complete) stream.list_version = scan.resource_version;
    if (!flow || *flow != Flow::go_on) return flow;
  }
  if (framer.fault) return client_->fallback->add(resource_->kind, *framer.fault, client_->options);
  ++stream.progress.chunks;
  partition_->contact = std::chrono::steady_clock::now();
  if (!stream.progress.listing) informer_->tell_quiet();
  return Flow::go_on;
}

Task<void> Watcher::complete_list(Stream* stream) {
  stream->progress.listing = false;
  informer_->report(*partition_, WatchPhase::watching);
  co_await commit(stream->list_version.value());
  stream->list_version.reset();
}

StreamProgress Watcher::progress_of(const Stream& stream) const {
  StreamProgress progress = stream.progress;
  progress.staged_bytes += staged_.entries.bytes();
  progress.awaits_events = !awaited_.empty() || plan_.step() == WatchStep::replay;
  progress.passed_them = !awaited_.empty() && awaited_version_ > 0 && version() >= awaited_version_;
  return progress;
}

void Watcher::look_at_later(Stream& stream) {
  stream.alarm->set(real_clock()->now() + stream.monitor.value().interval(), [this, &stream] {
    if (!stream.list_version) stream.verdict = stream.monitor.value().look(progress_of(stream));
    if (stream.verdict == StreamVerdict::go_on) return look_at_later(stream);
    interrupt_.emit(boost::asio::cancellation_type::terminal);
  });
}

void Watcher::begin_stream(Stream& stream, const Executor& strand) {
  stream.progress.listing = plan_.step() == WatchStep::stream_list;
  stream.timeout =
      std::chrono::ceil<std::chrono::seconds>(jittered(informer_->tuning().watch_timeout, 1));
  stream.started = steady_now();
  if (stream.progress.listing && !informer_->failure())
    informer_->report(*partition_, WatchPhase::listing);
  const bool replays = plan_.step() == WatchStep::replay;
  stream.monitor.emplace(informer_->tuning(),
                         replays || plan_.lists() ? std::nullopt : plan_.verify_in(),
                         progress_of(stream));
  stream.alarm = real_clock()->make_alarm(strand);
  look_at_later(stream);
}

Task<Result<void>> Watcher::watch() {
  Stream stream;
  begin_stream(stream, co_await boost::asio::this_coro::executor);
  ++*unanswered_;
  Result<void> outcome = co_await open_stream(&stream);
  --*unanswered_;
  if (outcome) partition_->contact = std::chrono::steady_clock::now();
  for (TimeSlice slice; outcome;) {
    const auto chunk = co_await stream.body->read();
    if (!chunk) outcome = chunk.error();
    if (!chunk || chunk->empty()) break;
    stream.framer->feed(*chunk);
    auto flow = take_frames(stream);
    for (; flow && *flow == Flow::list_complete; flow = take_frames(stream))
      co_await complete_list(&stream);
    if (!flow) outcome = flow.error();
    if (!flow || *flow == Flow::stop) break;
    if (!slice.spent()) continue;
    outcome = co_await yield();
    slice.restart();
  }
  stream.alarm->cancel();
  if (stopped_ || list_due_) co_return cancelled_error();
  co_await boost::asio::this_coro::reset_cancellation_state();
  co_return end_stream(stream, outcome);
}

Result<void> Watcher::end_stream(const Stream& stream, const Result<void>& outcome) {
  Result<StreamVerdict> verdict = stream.verdict;
  if (stream.verdict == StreamVerdict::never_ends && stream.progress.listing)
    verdict = Error{Errc::timed_out, "the streaming list does not end"};
  if (stream.verdict == StreamVerdict::unframed)
    verdict = Error{Errc::malformed, "its events are not one to a line"};
  if (stream.verdict == StreamVerdict::go_on && !outcome) verdict = outcome.error();
  if (verdict.is(Errc::cancelled)) return verdict.error();
  informer_->tell_quiet();
  if (!verdict && fell_back(verdict.error())) return verdict.error();
  if (stream.heard) last_complaint_.clear();
  if (verdict && *verdict == StreamVerdict::stale && plan_.step() == WatchStep::watch) {
    log_.info("listing again, since the watch does not bring what the server has");
    plan_.diverged();
    return Result<void>{};
  }

  // Since not every server sends bookmarks, silence is no error: the watch just ended early.
  StreamEnd end{.heard = stream.heard,
                .lasted = steady_now() - stream.started,
                .objects = partition_->table.size()};
  if (!verdict) {
    end.outcome = client_->explain(verdict.error(), "watching", {resource_, {selection().ns, ""}});
  } else if (*verdict == StreamVerdict::go_on && !stream.restarted) {
    end.on_time = end.lasted >= stream.timeout - clock_drift;
  }
  plan_.stream_ended(end);
  if (!plan_.polls()) return end.outcome;
  const std::string why = "the server cannot watch this kind, so it is polled";
  if (std::exchange(last_complaint_, why) != why) log_.warning(why);
  informer_->report(*partition_, WatchPhase::watching);
  return Result<void>{};
}

}  // namespace keelson::detail
