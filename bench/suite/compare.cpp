#include "bench/suite/compare.hpp"

#include <fmt/format.h>
#include <keelson/testkit/control_plane.hpp>
#include <keelson/text.hpp>

#include <array>
#include <thread>

#include "bench/cluster/csr_load.hpp"
#include "bench/cluster/pod_load.hpp"
#include "bench/cluster/programs.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t compared_pods = 10'000;
constexpr std::size_t compared_requests = 1000;
constexpr std::size_t changes_in_a_burst = 200;
/// Enough for Go to collect its garbage meanwhile, as it would under a lasting load.
constexpr std::size_t changes_in_bursts = 4000;
constexpr std::size_t unpaused_changes = 2000;
constexpr double idle_seconds = 300;

/// What a program and the API server took for it to start.
struct StartCost {
  std::uint64_t rss_bytes = 0;
  Duration cpu{};
  Duration server_cpu{};
};

struct Contender {
  std::string name;
  Side* side = nullptr;
  Program caching;
  Program signing;

  std::vector<StartCost> on_empty_cluster;  ///< Of `caching`, for each run.
  std::optional<Subject> running;
};

class Contest {
 public:
  Contest(Plan plan, const testkit::ControlPlane& cluster, const std::filesystem::path& peer,
          Results& results)
      : plan_(std::move(plan)),
        cluster_(&cluster),
        sendings_(&results.sendings),
        driver_(cluster.config()),
        contenders_{
            {{"keelson", &results.keelson, keelson_caching(cluster.kubeconfig(), nowhere_),
              keelson_signing(cluster.kubeconfig(), authority_)},
             {"kube-controller-manager", &results.peer, peer_caching(peer, cluster.kubeconfig()),
              peer_signing(peer, cluster.kubeconfig(), authority_)}}} {}

  void fill_cluster() {
    note("starting each on the empty cluster");
    for (std::size_t run = 0; run < plan_.runs; ++run) {
      for (Contender& one : contenders_) one.on_empty_cluster.push_back(start_caching(one));
      stop_both();
    }
    load_.emplace(
        driver_, cluster_->config(),
        Population{.count = pods(), .distinct = plan_.distinct, .pods_from = plan_.pods_from});
  }

  void measure_pods(std::size_t run) {
    for (Contender& one : contenders_) {
      note(fmt::format("run {} of {}: {} lists the Pods", run + 1, plan_.runs, one.name));
      const StartCost& empty = one.on_empty_cluster[run];
      const StartCost full = start_caching(one);
      one.side->pods.push_back(
          {.pods = pods(),
           .empty_rss_bytes = empty.rss_bytes,
           .synced_rss_bytes = full.rss_bytes,
           .list_cpu_us = microseconds_each(full.cpu - empty.cpu, pods()),
           .server_list_cpu_us = microseconds_each(full.server_cpu - empty.server_cpu, pods())});
    }
    const std::size_t burst = std::min(changes_in_a_burst, plan_.sized(changes_in_bursts));
    const std::size_t bursts = plan_.sized(changes_in_bursts) / burst;
    measure_changes(&PodRun::burst_cpu_us, bursts * burst, [&] { send_bursts(bursts, burst); });

    const std::size_t changes = plan_.sized(unpaused_changes);
    const std::string since = load_->version();
    measure_changes(&PodRun::unpaused_cpu_us, changes, [&] {
      note(fmt::format("making {} changes with neither paused", changes));
      load_->change(changes);
    });
    stop_both();
    measure_sending(since, changes);
  }

  void measure_requests(std::size_t run) {
    for (Contender& one : contenders_) {
      note(fmt::format("run {} of {}: {} approves and signs", run + 1, plan_.runs, one.name));
      const std::size_t count = plan_.sized(compared_requests);
      // It removes its requests, so that the next starts with none.
      Driver driver{cluster_->config()};
      CsrLoad load{driver, count};
      const Subject subject{one.signing};
      const std::uint64_t idle = subject.resident_bytes();
      one.side->csr.push_back({idle, load.backlog(count, &subject)});
      if (load.signed_by_others(authority_.certificate()) > 0) {
        throw Failure{one.name + " issued certificates that do not verify"};
      }
    }
  }

  void begin_idling() {
    note("starting both, to leave them idle");
    for (Contender& one : contenders_) start_caching(one);
    idle_since_ = now();
  }

  void finish_idling(const std::function<bool()>& meanwhile) {
    for (bool more = true; more && idling_left() > 30s;) more = meanwhile();
    Progress progress{
        fmt::format("waiting {:.0f} s more", std::max(0.0, seconds_in(idling_left()))), 0};
    for (; idling_left() > 0s; std::this_thread::sleep_for(Progress::interval)) progress.reached(0);
    for (Contender& one : contenders_) {
      one.side->idle.push_back({pods(), seconds_in(now() - idle_since_),
                                one.on_empty_cluster.back().rss_bytes,
                                one.running->resident_bytes()});
    }
  }

 private:
  [[nodiscard]] std::size_t pods() const { return plan_.sized(compared_pods); }
  [[nodiscard]] Duration server_cpu() const { return cpu_time(cluster_->server_pid()); }

  [[nodiscard]] Duration idling_left() const {
    return idle_since_ + from_seconds(plan_.sized_seconds(idle_seconds)) - now();
  }

  StartCost start_caching(Contender& one) {
    const Duration before = server_cpu();
    const Subject& subject = one.running.emplace(one.caching);
    return {subject.resident_bytes(), subject.cpu_time(), server_cpu() - before};
  }

  void stop_both() {
    for (Contender& one : contenders_) one.running.reset();
  }

  /// Both watch the same changes. The server's count of events shows that neither missed any, nor
  /// was cut off and listed again.
  void measure_changes(double PodRun::* figure, std::size_t changes,
                       const std::function<void()>& make) {
    constexpr std::uint64_t most_bookmarks = 50;
    const PodLoad::Watches before = load_->watches();
    const std::array cpu{contenders_[0].running->cpu_time(), contenders_[1].running->cpu_time()};
    make();
    for (std::size_t place = 0; place < contenders_.size(); ++place) {
      const Contender& one = contenders_[place];
      one.running->await_rest(100ms);
      one.side->pods.back().*figure =
          microseconds_each(one.running->cpu_time() - cpu[place], changes);
    }
    const std::uint64_t sent = load_->watches().events_sent - before.events_sent;
    const std::uint64_t due = changes * before.open;
    if (before.open < contenders_.size() || sent < due || sent > due + most_bookmarks) {
      throw Failure{fmt::format("the API server sent {} events for {} changes and {} watches", sent,
                                changes, before.open)};
    }
  }

  void send_bursts(std::size_t bursts, std::size_t size) {
    Progress progress{fmt::format("making {} bursts of {} changes", bursts, size), bursts};
    for (std::size_t sent = 0; sent < bursts; progress.reached(++sent)) {
      for (const Contender& one : contenders_) one.running->pause();
      load_->change(size);
      for (const Contender& one : contenders_) {
        one.running->resume();
        one.running->await_rest(50ms);
      }
    }
  }

  /// A write costs the server far more than sending it on does, so the sending is done again alone.
  void measure_sending(const std::string& since, std::size_t changes) {
    for (const Encoding encoding : {Encoding::protobuf, Encoding::json}) {
      const Duration before = server_cpu();
      const std::uint64_t bytes = load_->replay(since, changes, encoding);
      sendings_->push_back({encoding, microseconds_each(server_cpu() - before, changes),
                            static_cast<double>(bytes) / static_cast<double>(changes)});
    }
  }

  Plan plan_;
  const testkit::ControlPlane* cluster_;
  std::vector<Sending>* sendings_;
  Driver driver_;
  testkit::ReservedPort nowhere_;
  SigningAuthority authority_;
  std::array<Contender, 2> contenders_;
  std::optional<PodLoad> load_;
  TimePoint idle_since_;
};

}  // namespace

bool compare_with_peer(const Plan& plan, Results& results, const CompareHooks& hooks) {
  note("starting etcd and kube-apiserver");
  const testkit::ControlPlane cluster;
  const auto peer = find_beside(cluster.server_pid(), "kube-controller-manager");
  if (!peer) return false;
  results.peer_version = trim(testkit::run_command({.args = {*peer, "--version"}}).out);

  Contest contest{plan, cluster, *peer, results};
  const auto repeat = [&](Part part, void (Contest::*measure)(std::size_t run)) {
    if (!plan.has(part)) return;
    for (std::size_t run = 0; run < plan.runs; ++run) (contest.*measure)(run);
    hooks.finished(part);
  };
  if (plan.has(Part::pods) || plan.has(Part::idle)) contest.fill_cluster();
  repeat(Part::pods, &Contest::measure_pods);
  if (plan.has(Part::idle)) contest.begin_idling();
  repeat(Part::csr, &Contest::measure_requests);
  if (plan.has(Part::idle)) {
    contest.finish_idling(hooks.meanwhile);
    hooks.finished(Part::idle);
  }
  return true;
}

}  // namespace keelson::bench
