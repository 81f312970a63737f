#include "bench/scenarios/pod_loop.hpp"

#include <fmt/format.h>
#include <keelson/owner.hpp>

#include "bench/common/failure.hpp"
#include "bench/common/pods.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

std::uint32_t labelled(const Entry& pod, std::string_view label) {
  return number_in(pod.label(label).value_or(""));
}

}  // namespace

void PodLoop::install(Manager& manager, std::string name, Watch watch, std::size_t concurrency) {
  if (work_ == Work::apply) {
    manager.control<Pod>(std::move(name), std::move(watch))
        .owns<ConfigMap>()
        .concurrency(concurrency)
        .reconcile(std::bind_front(&PodLoop::apply_report, this));
    return;
  }
  auto loop = manager.control<Pod, Entry>(std::move(name), std::move(watch));
  if (work_ == Work::patch) {
    loop.when({.test = [this](const Change& change) { return needs_answer(change); }});
  }
  loop.concurrency(concurrency).reconcile([this](Ref<Entry> pod, Context context) {
    return reconcile(std::move(pod), std::move(context));
  });
}

/// Edits the books under their lock, and notes the moment at which the phase is complete.
template <class Edit>
void PodLoop::book(Edit edit) {
  const std::scoped_lock lock{mutex_};
  const bool was_complete = recorder_.complete();
  edit();
  if (was_complete || !recorder_.complete()) return;
  tally_.finished = now();
  tally_.cpu_at_finish = cpu_time();
  completed_.notify_one();
}

/// Like a loop that watches `generation`, this one does not run again for the echo of its write.
bool PodLoop::needs_answer(const Change& change) {
  if (!change.before) return true;
  const Entry& pod = change.latest();
  const std::uint32_t revision = labelled(pod, revision_label);
  if (labelled(pod, answered_label) != revision) return true;
  book([&] { recorder_.settled(labelled(pod, index_label), revision); });
  return false;
}

Task<Result<Next>> PodLoop::reconcile(Ref<Entry> entry, Context context) {
  const std::size_t index = labelled(*entry, index_label);
  const std::uint32_t revision = labelled(*entry, revision_label);
  if (work_ != Work::read_metadata) {
    const auto pod = entry->as<Pod>();
    if (!pod) co_return pod.error();
    if (pod->spec.node_name.empty()) co_return Error{Errc::malformed, "the Pod has no node"};
  }
  const bool writes = work_ == Work::patch && labelled(*entry, answered_label) != revision;
  if (writes) {
    auto answer = Patch::labels({{std::string{answered_label}, std::to_string(revision)}});
    const auto written =
        co_await context.client().patch<Pod, Ignored>(entry->key(), std::move(answer));
    if (!written) co_return written.error();
  }
  book([&] {
    ++tally_.reconciles;
    recorder_.handled(index, revision, now());
    if (writes) {
      ++tally_.writes;  // The Pod settles when the server echoes it.
    } else {
      recorder_.settled(index, revision);
    }
  });
  co_return Next::idle();
}

Task<Result<Next>> PodLoop::apply_report(Ref<Pod> pod, Context context) {
  const std::size_t index = number_in(pod->metadata.label(index_label).value_or(""));
  const std::string revision{pod->metadata.label(revision_label).value_or("")};
  ConfigMap report{.metadata = child_of(*pod, pod->metadata.name + "-report"),
                   .data = {{"node", pod->spec.node_name}}};
  report.metadata.labels[std::string{revision_label}] = revision;
  const auto cached = co_await context.find<ConfigMap, Entry>(report.key());
  if (!cached) co_return cached.error();
  const bool echo = *cached && (*cached)->label(revision_label) == revision;
  if (auto applied = co_await context.client().apply(report); !applied) co_return applied.error();
  book([&] {
    ++tally_.reconciles;
    recorder_.handled(index, number_in(revision), now());
    echo ? recorder_.settled(index, number_in(revision)) : void(++tally_.writes);
  });
  co_return Next::idle();
}

void PodLoop::expect_list(TimePoint start) {
  const std::scoped_lock lock{mutex_};
  recorder_.expect_list(start);
}

void PodLoop::expect(const Schedule& schedule) {
  const std::scoped_lock lock{mutex_};
  recorder_.expect(schedule);
  tally_ = {};
}

PodLoop::Tally PodLoop::finish(std::string_view doing, Duration stall) {
  // Only this thread changes what is expected.
  Progress progress{doing, recorder_.expected()};
  std::unique_lock lock{mutex_};
  while (!completed_.wait_for(lock, Progress::interval, [&] { return recorder_.complete(); })) {
    const std::uint64_t handled = recorder_.delays().count();
    const std::size_t unsettled = recorder_.unsettled();
    lock.unlock();
    progress.reached(handled);
    if (progress.stalled_for() > stall) {
      throw Failure{fmt::format("the final state of {} Pods was missed", unsettled)};
    }
    lock.lock();
  }
  tally_.events = recorder_.delays().count();
  tally_.latency = recorder_.delays().latency();
  return tally_;
}

}  // namespace keelson::bench
