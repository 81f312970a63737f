#include "actors/cache/watcher.hpp"

#include "model/object/resource_version.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::chrono::minutes shortest_page_timeout{2};
/// After a restore of etcd one version can stand for two states of an object. Up to this size of
/// table, ruling that out costs too little to skip.
constexpr std::size_t always_compared_bytes = std::size_t{1} << 20U;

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

Watcher::Watcher(Informer& informer, Partition& partition, std::shared_ptr<ClientCore> client)
    : informer_(&informer),
      partition_(&partition),
      client_(std::move(client)),
      log_(client_->options.log.with("watch", informer.name())),
      plan_(informer.tuning()) {}

Task<Result<void>> Watcher::run() {
  while (true) {
    auto outcome = co_await take_step();
    staged_ = {};
    if (outcome.is(Errc::cancelled)) co_return outcome;
    if (!outcome && fell_back(outcome.error())) continue;  // The same step, in JSON.
    if (!outcome && plan_.delay() == Duration::zero()) {
      log_.debug("trying another way", {{"error", outcome.error().text()}});
    } else if (!outcome) {
      if (auto noted = co_await on_failure(outcome.error()); !noted) co_return noted;
    }
    if (auto slept = co_await sleep_for(jittered(plan_.delay(), 1), client_->options.clock); !slept)
      co_return slept;
  }
}

Task<Result<void>> Watcher::take_step() {
  if (plan_.step() == WatchStep::empty_cache) {
    auto emptied = co_await commit("");
    plan_.start_over();
    co_return emptied;
  }
  auto outcome = co_await find_kind();
  if (outcome) {
    step_began_ = this_moment();
    staged_.entries = EntrySet{informer_->watch().indexes};
    by_content_ = compares_content();
    const WatchStep step = plan_.step();
    if (step != WatchStep::verify && step != WatchStep::paged_list) co_return co_await watch();
    auto listing = step == WatchStep::verify ? verify() : list_in_pages();
    outcome = co_await std::move(listing);
  }
  if (!outcome && !outcome.is(Errc::cancelled) && !fell_back(outcome.error()))
    plan_.failed(outcome.error());
  co_return outcome;
}

Task<Result<void>> Watcher::find_kind() {
  while (true) {
    auto resource = co_await client_->discovery->resolve(&client_->channel, informer_->kind());
    if (!resource) co_return resource.error();
    resource_ = std::move(*resource);
    informer_->found(resource_);
    if (resource_->namespaced || informer_->is_first(*partition_)) break;
    // A cluster-scoped kind needs one watcher, however many namespaces were named.
    informer_->report(*partition_, WatchPhase::watching);
    informer_->report_synced(*partition_);
    informer_->tell_quiet();
    const Duration pause = informer_->tuning().watch_timeout;
    if (auto slept = co_await sleep_for(pause, client_->options.clock); !slept) co_return slept;
  }
  if (!builder_ || builder_->kind() != resource_->kind) {
    builder_.emplace(EntryRecipe{.kind = resource_->kind,
                                 .metadata_only = informer_->watch().metadata_only,
                                 .pointers = informer_->watch().pointers,
                                 .field_managers = informer_->field_managers()});
  }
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
    Kind any_version = informer_->kind();
    any_version.version = "*";
    client_->discovery->forget(any_version);
    const auto other = co_await client_->discovery->resolve(&client_->channel, any_version);
    if (other.is(Errc::cancelled)) co_return other.error();
    if (other.is(Errc::unknown_kind)) plan_.kind_gone();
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
  Ref<Entry> entry = partition_->table.find(scan.ns, scan.name);
  if (!entry || !is_unchanged(*entry, scan, by_content_)) entry = make_entry(scan);
  if (entry && staged_.entries.put(entry).entry != entry) staged_.order.push_back(std::move(entry));
}

Task<Result<void>> Watcher::commit(std::string version) {
  plan_.listed(version, staged_.entries.size());
  listed_kind_ = resource_->kind;
  awaited_ = {};
  co_await informer_->replace(partition_, std::exchange(staged_, {}), this->version());
  ++partition_->checks;
  informer_->report_up_to_date(*partition_, step_began_);
  informer_->report_synced(*partition_);
  informer_->tell_quiet();
  co_return Result<void>{};
}

Task<Result<void>> Watcher::list_in_pages() {
  if (!informer_->failure() && !plan_.polls()) informer_->report(*partition_, WatchPhase::listing);
  const auto version = co_await client_->list(
      resource_, selection(), [this](Frame frame) { stage(builder_->scan_object(frame)); });
  if (!version) co_return version.error();
  partition_->contact = std::chrono::steady_clock::now();
  auto committed = co_await commit(*version);
  if (plan_.polls()) informer_->report(*partition_, WatchPhase::watching);
  co_return committed;
}

Task<Result<void>> Watcher::verify() {
  ListOptions which = selection();
  which.metadata_only = which.metadata_only || !by_content_;
  which.timeout.reset();
  boost::unordered_flat_set<const Entry*> listed;
  awaited_ = {};
  const auto version = co_await client_->list(resource_, std::move(which), [&](Frame frame) {
    const Scan& scan = builder_->scan_object(frame);
    const Ref<Entry> held = partition_->table.find(scan.ns, scan.name);
    if (held) listed.insert(held.get());
    if (!scan.name.empty() && (!held || !is_unchanged(*held, scan, by_content_)))
      awaited_.insert({std::string{scan.ns}, std::string{scan.name}});
  });
  if (!version) co_return version.error();
  std::vector<Ref<Entry>> entries;
  if (listed.size() < partition_->table.size()) partition_->table.gather({}, 0, entries);
  for (const Ref<Entry>& entry : entries) {
    if (!listed.contains(entry.get())) awaited_.insert(entry->key());
  }
  awaited_version_ = version_number(*version).value_or(0);
  plan_.verified(*version, !awaited_.empty());
  ++partition_->checks;
  co_return Result<void>{};
}

}  // namespace keelson::detail
