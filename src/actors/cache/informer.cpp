#include "actors/cache/informer.hpp"

#include "actors/cache/watcher_set.hpp"
#include "model/entry/entry_builder.hpp"
#include "net/async/coroutine.hpp"
#include "net/client/client_core.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/asio/this_coro.hpp>

#include <algorithm>
#include <stdexcept>

namespace keelson::detail {
namespace {

constexpr std::size_t remembered_undecodables = 1024;
constexpr std::size_t logged_namespaces = 8;

/// It names no more than `most` of its namespaces.
std::string watch_name(const Kind& kind, const Watch& watch, InformerOrigin origin,
                       std::size_t most = SIZE_MAX) {
  std::vector<std::string> parts;
  if (watch.namespaces.size() > most) {
    parts.push_back(fmt::format("in {} namespaces", watch.namespaces.size()));
  } else if (!watch.namespaces.empty()) {
    parts.push_back(fmt::format("in {}", fmt::join(watch.namespaces, ",")));
  }
  if (!watch.labels.empty()) parts.push_back(watch.labels);
  if (!watch.fields.empty()) parts.push_back(watch.fields);
  if (watch.metadata_only) parts.emplace_back("metadata");
  if (watch.optional) parts.emplace_back("optional");
  if (origin.selecting && !watch.namespaces.empty()) parts.emplace_back("selected");
  if (origin.dynamic) parts.emplace_back("dynamic");
  return parts.empty() ? kind.text() : fmt::format("{} ({})", kind.text(), fmt::join(parts, "; "));
}

/// The server gives it no reason or cause of its own, only these words.
bool is_conversion_failure(const Error& error) {
  return error.message.find("conversion webhook for ") != std::string::npos;
}

}  // namespace

Informer::Informer(Kind kind, Watch watch, InformerOrigin origin)
    : kind_(std::move(kind)),
      watch_(std::move(watch)),
      dynamic_(origin.dynamic),
      selecting_(origin.selecting),
      name_(watch_name(kind_, watch_, origin)) {
  const auto pointers = std::exchange(watch_.pointers, {});
  declare(pointers, std::exchange(watch_.indexes, {}));
  if (selecting_ || watch_.namespaces.empty()) {
    add_partition("", false);
  } else {
    for (const std::string& ns : watch_.namespaces) add_partition(ns, false);
  }
}

bool Informer::serves(const Kind& kind, const Watch& watch, bool selecting) const {
  return kind == kind_ && selecting == selecting_ && watch.namespaces == watch_.namespaces &&
         watch.labels == watch_.labels && watch.fields == watch_.fields &&
         watch.metadata_only == watch_.metadata_only && watch.optional == watch_.optional;
}

bool Informer::picks(const Watch& watch) const {
  const auto among = [](const std::vector<std::string>& declared) {
    return [&declared](const std::string& one) { return std::ranges::count(declared, one) > 0; };
  };
  return std::ranges::all_of(watch.pointers, among(watch_.pointers)) &&
         std::ranges::all_of(watch.indexes, among(watch_.indexes));
}

void Informer::drop() {
  dropped_ = true;
  signal_progress();
}

void Informer::require_unfrozen() const {
  if (frozen_) throw std::logic_error{"the watch of " + name_ + " is already running"};
}

void Informer::declare(const std::vector<std::string>& pointers,
                       const std::vector<std::string>& indexes) {
  require_unfrozen();
  for (const auto* list : {&pointers, &indexes}) {
    for (const std::string& pointer : *list) {
      if (!pointer.starts_with('/')) {
        throw std::invalid_argument{
            fmt::format(R"("{}" is not a JSON pointer such as "/spec/nodeName")", pointer)};
      }
      if (std::ranges::count(watch_.pointers, pointer) == 0) watch_.pointers.push_back(pointer);
    }
  }
  for (const std::string& pointer : indexes) {
    if (std::ranges::count(watch_.indexes, pointer) == 0) watch_.indexes.push_back(pointer);
  }
}

void Informer::observe(Observer observer) {
  require_unfrozen();
  observers_.push_back(std::move(observer));
}

void Informer::freeze(const WatchTuning& tuning, std::vector<std::string> field_managers) {
  if (frozen_.exchange(true)) return;
  tuning_ = tuning;
  field_managers_ = std::move(field_managers);
}

Task<Result<void>> Informer::run(WatcherMeans means) {
  const Executor strand = new_strand(co_await boost::asio::this_coro::executor);
  const TaskGroup watchers;
  {
    const std::scoped_lock lock{subscribers_mutex_, mutex_};
    if (subscribers_.empty()) co_return Result<void>{};
    watchers_ = watchers;
    log_ = means.client->options.log.with(
        "watch", watch_name(kind_, watch_, {dynamic_, selecting_}, logged_namespaces));
  }
  watchers.spawn(strand, run_watchers(this, std::move(means)));
  auto outcome = co_await watchers.join();
  if (!dropped_) co_return outcome;
  // A store may outlive its watch.
  for (const auto& partition : partitions()) partition->table.exchange({});
  co_return outcome;
}

void Informer::ask_to_tend(Partition& partition) {
  partition.needs_tending = true;
  attention_.open();
}

std::shared_ptr<EntryBuilder> Informer::builder_for(const Kind& version) {
  if (!builder_ || builder_->kind() != version) {
    builder_ = std::make_shared<EntryBuilder>(EntryRecipe{.kind = version,
                                                          .metadata_only = watch_.metadata_only,
                                                          .pointers = watch_.pointers,
                                                          .field_managers = field_managers_});
  }
  return builder_;
}

WatchStatus Informer::status() const {
  WatchStatus status{.name = name_,
                     .phase = WatchPhase::watching,
                     .synced = synced_.is_open(),
                     .events = events_,
                     .relists = relists_,
                     .errors = errors_,
                     .optional = watch_.optional,
                     .dynamic = dynamic_};
  const TimePoint now = std::chrono::steady_clock::now();
  const std::scoped_lock lock{mutex_};
  std::size_t used = 0;
  std::size_t refused = 0;
  for (const auto& one : partitions_) {
    const Partition& partition = *one.second;
    if (has_nothing_to_watch(partition)) continue;
    ++used;
    status.objects += partition.table.size();
    status.bytes += partition.table.bytes() + partition.staged_bytes;
    if (partition.refused) ++refused;
    status.awaits_conversion = status.awaits_conversion || partition.awaits_conversion;
    const std::chrono::duration<double> silence = now - partition.contact.load();
    if (!partition.is_set_aside())
      status.seconds_since_contact = std::max(status.seconds_since_contact, silence.count());
    if (status.failure || partition.phase == WatchPhase::watching) continue;
    status.phase = partition.phase;
    if (!partition.failure) continue;
    status.failure = partition.failure->code;
    status.failure_text = partition.failure->text();
  }
  status.refused = refused > 0 && (!selecting_ || refused == used);
  return status;
}

std::optional<Error> Informer::failure() const {
  if (dropped_) return Error{Errc::bad_input, "the watch of " + name_ + " has been dropped"};
  const std::scoped_lock lock{mutex_};
  for (const auto& [ns, partition] : partitions_) {
    if (partition->failure && !partition->is_set_aside()) return partition->failure;
  }
  return std::nullopt;
}

Ref<Resource> Informer::resource() const {
  const std::scoped_lock lock{mutex_};
  return resource_;
}

void Informer::found(Ref<Resource> resource) {
  const std::scoped_lock lock{mutex_};
  resource_ = std::move(resource);
}

Ref<Entry> Informer::find(std::string_view ns, std::string_view name, Readers reader) const {
  const auto partition = partition_of(ns);
  return partition == nullptr ? nullptr : partition->table.find(ns, name, reader);
}

std::vector<Ref<Entry>> Informer::select(const Query& query, Readers reader) const {
  std::vector<Ref<Entry>> entries;
  if (query.ns.empty()) {
    for (const auto& partition : partitions()) partition->table.gather(query, reader, entries);
  } else if (const auto partition = partition_of(query.ns)) {
    partition->table.gather(query, reader, entries);
  }
  std::erase_if(entries, [&](const Ref<Entry>& entry) { return !matches(query, *entry); });
  return entries;
}

Logger Informer::log() const {
  const std::scoped_lock lock{mutex_};
  return log_;
}

void Informer::log_undecodable(const Entry& entry, const Error& error) {
  {
    const std::scoped_lock lock{mutex_};
    if (undecodable_.size() == remembered_undecodables) undecodable_.clear();
    if (!undecodable_.insert(hash_key(entry.uid(), entry.resource_version())).second) return;
  }
  log().error("leaving out of a list an object that does not decode", {{"error", error.text()}});
}

void Informer::log_exception() {
  ++errors_;
  log().error("an observer threw",
              {{"error", error_from_exception(std::current_exception()).text()}});
}

Result<void> Informer::check(const Query& query) const {
  if (!query.field || std::ranges::count(watch_.pointers, query.field->pointer) > 0) return {};
  return Error{Errc::bad_input, fmt::format("the watch of {} does not declare {} among its indexes",
                                            name_, query.field->pointer)};
}

Gate Informer::next_progress() {
  const std::scoped_lock lock{mutex_};
  if (!progress_) progress_.emplace();
  return *progress_;
}

void Informer::signal_progress() {
  std::optional<Gate> progress;
  {
    const std::scoped_lock lock{mutex_};
    progress.swap(progress_);
  }
  if (progress) progress->open();
}

void Informer::ask_to_catch_up(Moment since) {
  {
    const std::scoped_lock lock{mutex_};
    wanted_since_ = std::max(wanted_since_, since);
  }
  for (const auto& partition : partitions()) ask_to_tend(*partition);
}

bool Informer::has_caught_up(const Partition& partition, Moment since) const {
  if (partition.phase == WatchPhase::absent) {
    // A URL that is not found may only have moved to another version, and the table be stale.
    const bool undiscovered = partition.failure && partition.failure->http_status != 404;
    if (partition.vacant || (watch_.optional && undiscovered)) return true;
  }
  // A divided one lists each shard that it gains, and `holds` compares that list's moment.
  return has_nothing_to_watch(partition) || is_divided() || partition.is_set_aside() ||
         partition.up_to_date_at >= since;
}

bool Informer::is_up_to_date(Moment since) const {
  if (since <= known_up_to_date_.load()) return true;
  const std::scoped_lock lock{mutex_};
  const bool all = std::ranges::all_of(
      partitions_, [&](const auto& one) { return has_caught_up(*one.second, since); });
  if (all) known_up_to_date_ = std::max(known_up_to_date_.load(), since);
  return all;
}

bool Informer::is_up_to_date(const Partition& partition) const {
  const std::scoped_lock lock{mutex_};
  return has_caught_up(partition, wanted_since_);
}

void Informer::report_up_to_date(Partition& partition, Moment at) {
  {
    const std::scoped_lock lock{mutex_};
    partition.up_to_date_at = std::max(partition.up_to_date_at, at);
  }
  signal_progress();
}

void Informer::tell_quiet() {
  signal_progress();
  for (const Observer& observer : observers_) call(observer.quiet);
}

void Informer::report(Partition& partition, WatchPhase phase, std::optional<Error> failure,
                      bool refused) {
  {
    const std::scoped_lock lock{mutex_};
    if (partition.phase == phase && !partition.failure && !failure) return;
    if (failure && !partition.synced && is_conversion_failure(*failure))
      partition.awaits_conversion = true;
    if (phase == WatchPhase::watching || phase == WatchPhase::absent)
      kind_is_served_ = phase == WatchPhase::watching;
    partition.phase = phase;
    partition.failure = std::move(failure);
    partition.refused = refused;
  }
  ask_to_tend(partition);  // A kind that was absent may be back.
  signal_progress();
  for (const Observer& observer : observers_) {
    if (observer.status) call(observer.status, status());
  }
  if (refused) check_synced();
}

void Informer::report_synced(Partition& partition) {
  {
    const std::scoped_lock lock{mutex_};
    partition.synced = true;
    partition.refused = partition.awaits_conversion = false;
  }
  check_synced();
}

void Informer::check_synced() {
  {
    const auto settled = [](const auto& one) {
      return one.second->synced || (one.second->selected && one.second->refused);
    };
    const std::scoped_lock lock{mutex_};
    const bool awaits_selection =
        selecting_ && !selection_known_ && (!resource_ || resource_->namespaced);
    if (synced_.is_open() || awaits_selection || !std::ranges::all_of(partitions_, settled)) return;
  }
  synced_.open();
  signal_progress();
  for (const Observer& observer : observers_) call(observer.synced);
}

}  // namespace keelson::detail
