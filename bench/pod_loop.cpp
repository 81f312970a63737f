#include "bench/pod_loop.hpp"

#include <fmt/format.h>
#include <keelson/kinds/core.hpp>

#include <charconv>

#include "bench/pods.hpp"
#include "bench/usage.hpp"

namespace keelson::bench {
namespace {

std::uint64_t number_in(const Entry& entry, std::string_view label) {
  const std::string_view text = entry.label(label).value_or("0");
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Patch answer(std::uint64_t revision, const std::string& node) {
  return Patch::labels(
      {{std::string{answered_label}, std::to_string(revision)}, {"bench/node", node}});
}

}  // namespace

PodLoop::PodLoop(const Options& options)
    : writes_(options.scenario == Scenario::patch),
      reads_spec_(options.read_spec || writes_),
      ledger_(options.count, options.events) {}

Task<Result<Next>> PodLoop::reconcile(Ref<Entry> entry, Context context) {
  const std::size_t index = number_in(*entry, index_label);
  const std::uint64_t revision = number_in(*entry, revision_label);
  std::string node;
  if (reads_spec_) {
    auto pod = entry->as<Pod>();
    if (!pod) co_return pod.error();
    node = std::move(pod->spec.node_name);
    if (node.empty()) co_return Error{Errc::malformed, "the Pod has no node"};
  }
  if (!writes_ || number_in(*entry, answered_label) == revision) {
    record(index, revision, Work::none_left);
    co_return Next::idle();
  }
  const auto written =
      co_await context.client().patch<Pod, Ignored>(entry->key(), answer(revision, node));
  if (!written) co_return written.error();
  record(index, revision, Work::written);
  co_return Next::idle();
}

void PodLoop::record(std::size_t pod, std::uint64_t revision, Work work) {
  const TimePoint at = now();
  const std::scoped_lock lock{mutex_};
  ++tally_.reconciles;
  ledger_.handled(pod, revision, at);
  if (work == Work::written) {
    // It settles when the server echoes the write.
    ++tally_.writes;
    return;
  }
  const bool was_unsettled = ledger_.unsettled() > 0;
  ledger_.settled(pod, revision);
  if (was_unsettled && ledger_.unsettled() == 0) {
    tally_.finished = at;
    tally_.cpu_at_finish = cpu_time();
    settled_.notify_one();
  }
}

void PodLoop::expect_list(TimePoint start) {
  const std::scoped_lock lock{mutex_};
  ledger_.expect_list(start);
}

void PodLoop::expect(const Schedule& schedule) {
  const std::scoped_lock lock{mutex_};
  ledger_.expect(schedule);
  tally_ = {};
}

Result<PodLoop::Tally> PodLoop::finish(Duration stall) {
  std::unique_lock lock{mutex_};
  for (;;) {
    const std::size_t handled = ledger_.events_handled();
    if (settled_.wait_for(lock, stall, [&] { return ledger_.unsettled() == 0; })) break;
    if (ledger_.events_handled() > handled) continue;
    return Error{Errc::failed,
                 fmt::format("the final state of {} Pods was missed", ledger_.unsettled())};
  }
  tally_.events = ledger_.events_handled();
  tally_.latency = ledger_.latency();
  return tally_;
}

}  // namespace keelson::bench
