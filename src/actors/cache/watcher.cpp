#include "actors/cache/watcher.hpp"

#include "model/object/resource_version.hpp"

#include <boost/asio/this_coro.hpp>

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::chrono::minutes shortest_page_timeout{2};
/// After a restore of etcd one version can stand for two states of an object. Up to this size of
/// table, ruling that out costs too little to skip.
constexpr std::size_t always_compared_bytes = std::size_t{1} << 20U;
/// Of one kind. A connection that is being opened takes several times the memory of a quiet one,
/// and a slow server would otherwise have hundreds of them.
constexpr std::size_t most_unanswered = 8;
constexpr std::chrono::milliseconds unanswered_pause{250};

bool same_content(const Entry& left, const Entry& right) {
  const auto first = left.json();
  const auto second = right.json();
  if (!first || !second) return !first && !second;
  if (*first == *second) return true;
  // A list and a watch may order the members differently.
  const auto one = parse_json(*first);
  const auto other = parse_json(*second);
  return one && other && same_value(*one, *other);
}

}  // namespace

Watcher::Watcher(Informer& informer, Partition& partition, WatcherMeans means,
                 std::size_t& unanswered)
    : informer_(&informer),
      partition_(&partition),
      client_(std::move(means.client)),
      starts_(std::move(means.starts)),
      unanswered_(&unanswered),
      log_(informer.log()),
      plan_(informer.tuning()) {}

void Watcher::stop() {
  stopped_ = true;
  if (gain_) gain_->cancel();
  interrupt_.emit(boost::asio::cancellation_type::terminal);
}

void Watcher::list_again() {
  list_due_ = true;
  interrupt_.emit(boost::asio::cancellation_type::terminal);
}

Task<void> Watcher::run() {
  co_await boost::asio::this_coro::throw_if_cancelled(false);
  while (!stopped_) {
    if (std::exchange(list_due_, false)) plan_.start_over();
    const auto watches = co_await take_step();
    Result<void> outcome = watches ? Result<void>{} : watches.error();
    if (watches && *watches) outcome = co_await watch();
    co_await pause_after(std::move(outcome));
    co_await boost::asio::this_coro::reset_cancellation_state();
  }
}

Task<void> Watcher::pause_after(Result<void> outcome) {
  staged_ = {};
  partition_->staged_bytes = 0;
  if (outcome.is(Errc::cancelled)) co_return;
  if (!outcome && fell_back(outcome.error())) co_return;  // The same step, in JSON.
  if (!outcome && plan_.delay() == Duration::zero()) {
    log_.debug("trying another way", {{"error", outcome.error().text()}});
  } else if (!outcome) {
    std::ignore = co_await on_failure(outcome.error());
  }
  std::ignore = co_await sleep_for(jittered(plan_.delay(), 1), client_->options.clock);
}

Task<Result<bool>> Watcher::take_step() {
  if (plan_.step() == WatchStep::empty_cache) {
    staged_ = {.began = this_moment(), .shards = shards_.kept};
    co_await commit("");
    partition_->vacant = true;
    plan_.start_over();
    co_return false;
  }
  Result<void> outcome;
  if (!partition_->ns.empty() && (!resource_ || resource_->namespaced))
    outcome = co_await starts_.acquire();
  if (outcome) outcome = co_await find_kind();
  while (outcome && *unanswered_ >= most_unanswered)
    outcome = co_await sleep_for(jittered(unanswered_pause, 1), client_->options.clock);
  if (outcome) {
    staged_ = {.began = this_moment()};
    prepare_shards();
    staged_.entries = EntrySet{informer_->watch().indexes};
    by_content_ = compares_content();
    const WatchStep step = plan_.step();
    const bool in_pages = step == WatchStep::paged_list || (plan_.lists() && lists_nothing());
    if (step != WatchStep::verify && !in_pages) co_return true;
    auto listing = step == WatchStep::verify ? verify() : list_in_pages();
    outcome = co_await std::move(listing);
  }
  if (outcome) co_return false;
  if (!outcome.is(Errc::cancelled) && !fell_back(outcome.error())) plan_.failed(outcome.error());
  co_return outcome.error();
}

Task<Result<void>> Watcher::find_kind() {
  while (true) {
    auto resource = co_await client_->discovery->resolve(&client_->channel, informer_->kind());
    if (!resource) co_return resource.error();
    resource_ = std::move(*resource);
    informer_->found(resource_);
    if (!informer_->is_unused(*partition_)) break;
    informer_->report(*partition_, WatchPhase::watching);
    informer_->report_synced(*partition_);
    informer_->tell_quiet();
    const Duration pause = informer_->tuning().watch_timeout;
    if (auto slept = co_await sleep_for(pause, client_->options.clock); !slept) co_return slept;
  }
  builder_ = informer_->builder_for(resource_->kind);
  if (listed_kind_ != resource_->kind && !plan_.lists()) plan_.start_over();
  const std::vector<std::string>& verbs = resource_->verbs;
  plan_.found(verbs.empty() || std::ranges::count(verbs, "watch") > 0);
  co_return Result<void>{};
}

Task<Result<void>> Watcher::on_failure(Error error) {
  const bool absent = error.code == Errc::unknown_kind;
  const bool foreseen = absent && informer_->watch().optional;
  if (!foreseen) informer_->count_error();
  if (absent && error.http_status != 404 && plan_.url_gone()) {
    // The objects are still there if only our version of them has gone.
    const auto gone = co_await client_->discovery->is_gone(&client_->channel, informer_->kind());
    if (!gone) co_return gone.error();
    if (*gone) plan_.kind_gone();
  }
  if (std::string text = error.text(); text != last_complaint_) {
    const LogLevel level = foreseen ? LogLevel::info : LogLevel::warning;
    log_.write(error.code == Errc::expired ? LogLevel::debug : level,
               absent ? "waiting for the kind to be served" : "the watch will try again",
               {{"error", text}});
    last_complaint_ = std::move(text);
  }
  informer_->report(*partition_, absent ? WatchPhase::absent : WatchPhase::retrying,
                    std::move(error), !absent && plan_.refused());
  if (foreseen) {
    informer_->report_synced(*partition_);
    informer_->tell_quiet();
  }
  co_return Result<void>{};
}

ListOptions Watcher::selection() const {
  const Watch& wanted = informer_->watch();
  return {.ns = resource_->namespaced ? partition_->ns : "",
          .labels = wanted.labels,
          .fields = wanted.fields,
          .metadata_only = wanted.metadata_only,
          .page_size = plan_.page_size(),
          .timeout = std::max<Duration>(client_->options.timeout, shortest_page_timeout)};
}

std::uint64_t Watcher::version() const { return version_number(plan_.version()).value_or(0); }

Ref<Entry> Watcher::make_entry(const Scan& scan) {
  if (scan.name.empty()) {
    informer_->count_error();
    log_.error("skipping an object that cannot be identified",
               {{"error", scan.problem.value_or("it has no name")}});
    return nullptr;
  }
  Ref<Entry> entry = builder_->make();
  if (scan.problem) {
    informer_->count_error();
    log_.error("skipping an object that cannot be read",
               {{"object", entry->key().text()}, {"error", *scan.problem}});
  }
  return entry;
}

bool Watcher::compares_content() const {
  return plan_.distrusts_versions() || partition_->table.bytes() <= always_compared_bytes;
}

bool Watcher::is_unchanged(const Entry& held, const Scan& scan, bool by_content) {
  return listed_kind_ == resource_->kind && held.uid() == scan.uid &&
         held.resource_version() == scan.resource_version &&
         (!by_content || same_content(held, *builder_->make()));
}

void Watcher::stage(const Scan& scan) {
  if (scan.unwanted || !shards_.is_in(scan.ns, staged_.shards)) return;
  Ref<Entry> entry = partition_->table.find(scan.ns, scan.name);
  if (!entry || !is_unchanged(*entry, scan, by_content_)) {
    entry = make_entry(scan);
    if (entry) partition_->staged_bytes.fetch_add(entry->bytes(), std::memory_order_relaxed);
  }
  if (entry && staged_.entries.put(entry).entry != entry) staged_.order.push_back(std::move(entry));
}

Task<void> Watcher::commit(std::string version) {
  partition_->vacant = false;
  plan_.listed(version, staged_.entries.size());
  listed_kind_ = resource_->kind;
  awaited_ = {};
  shards_.relisted(staged_.shards);
  const Moment began = staged_.began;
  co_await informer_->replace(partition_, std::exchange(staged_, {}), this->version());
  ++partition_->checks;
  if (shards_.divides()) informer_->tell_missed();
  informer_->report_up_to_date(*partition_, began);
  informer_->report_synced(*partition_);
  informer_->ask_to_tend(*partition_);
  informer_->tell_quiet();
}

Task<Result<void>> Watcher::list_in_pages() {
  if (!informer_->failure() && !plan_.polls()) informer_->report(*partition_, WatchPhase::listing);
  const NamespaceFilter wanted = filter_for(nullptr);
  ListOptions which = selection();
  if (lists_nothing() && which.page_size > 0) which.page_size = 1;
  const auto version = co_await client_->list(
      resource_, std::move(which),
      [&](Frame frame) { stage(builder_->scan_object(frame, wanted)); }, lists_nothing(), wanted);
  if (!version) co_return version.error();
  partition_->contact = std::chrono::steady_clock::now();
  co_await commit(*version);
  if (plan_.polls()) informer_->report(*partition_, WatchPhase::watching);
  co_return Result<void>{};
}

Task<Result<void>> Watcher::verify() {
  ListOptions which = selection();
  which.metadata_only = which.metadata_only || !by_content_;
  which.timeout.reset();
  boost::unordered_flat_set<const Entry*> listed;
  awaited_ = {};
  const ShardSet compared = shards_.kept;
  const auto compare = [&](Frame frame) {
    const Scan& scan = builder_->scan_object(frame);
    if (!shards_.is_in(scan.ns, compared & shards_.kept)) return;
    const Ref<Entry> held = partition_->table.find(scan.ns, scan.name);
    if (held) listed.insert(held.get());
    if (!scan.name.empty() && (!held || !is_unchanged(*held, scan, by_content_)))
      awaited_.insert({std::string{scan.ns}, std::string{scan.name}});
  };
  const auto version = co_await client_->list(resource_, std::move(which), compare,
                                              shards_.divides() && compared.none());
  if (!version) co_return version.error();
  std::vector<Ref<Entry>> entries;
  if (listed.size() < partition_->table.size()) partition_->table.gather({}, 0, entries);
  for (const Ref<Entry>& entry : entries) {
    if (!listed.contains(entry.get()) && shards_.is_in(entry->ns(), compared & shards_.kept))
      awaited_.insert(entry->key());
  }
  awaited_version_ = version_number(*version).value_or(0);
  plan_.verified(*version, !awaited_.empty());
  ++partition_->checks;
  if (shards_.divides()) informer_->tell_missed();
  co_return Result<void>{};
}

}  // namespace keelson::detail
