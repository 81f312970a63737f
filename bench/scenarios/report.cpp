#include "bench/scenarios/report.hpp"

#include <fmt/format.h>
#include <keelson/text.hpp>

#include "bench/common/columns.hpp"

namespace keelson::bench {
namespace {

std::string heading_of(const Options& options) {
  const auto or_default = [](std::size_t setting) {
    return setting > 0 ? std::to_string(setting) : "as shipped";
  };
  std::string load = options.distinct ? "Pods that all differ"
                                      : fmt::format("Pods of {} workloads", options.workloads);
  if (!options.pods_from.empty()) load = "Pods from " + printable(options.pods_from);
  if (options.scenario == Scenario::csr) {
    load = options.kubeconfig.empty() ? "requests on a simulated server" : "requests on a cluster";
  }
  const std::string settings = fmt::format(
      ", concurrency {}, threads {}", or_default(options.concurrency), or_default(options.threads));
  return fmt::format("{}: {} {}{}\n\n", string_at(to_json(options.scenario), ""), options.count,
                     load, options.deployed ? "" : settings);
}

std::vector<std::string> cells_of(std::string name, const Measurement& phase) {
  const auto hundredths = [](std::optional<double> number) {
    return number ? fmt::format("{:.{}f}", *number, *number < 1 ? 3 : 2) : "";
  };
  return {std::move(name),
          std::to_string(phase.operations),
          phase.reconciles ? std::to_string(*phase.reconciles) : "",
          fmt::format("{:.0f}", phase.per_second),
          hundredths(phase.cpu_us_per_operation),
          phase.latency ? hundredths(phase.latency->p50_ms) : "",
          phase.latency ? hundredths(phase.latency->p99_ms) : "",
          phase.rss_bytes ? fmt::format("{:.1f}", mebibytes(*phase.rss_bytes)) : "",
          hundredths(phase.server_cpu_us_per_operation),
          phase.server_lateness ? hundredths(phase.server_lateness->p99_ms) : ""};
}

std::string footnotes_of(const Report& report) {
  std::string lines = "\n";
  if (report.floor) {
    lines += fmt::format("Floor: {:.2f} us for an event of {} bytes; the top rate took {:.1f}x\n",
                         report.floor->cpu_us_per_event, report.floor->bytes_per_event,
                         report.top_rate_floors.value_or(0));
  }
  if (report.peak_rss_bytes > 0) {
    lines += fmt::format("RSS: {:.1f} MiB at start, {:.1f} MiB at peak",
                         mebibytes(report.rss_bytes_at_start), mebibytes(report.peak_rss_bytes));
    if (report.rss_bytes_per_pod) {
      lines += fmt::format(", {:.0f} bytes a Pod once synced", *report.rss_bytes_per_pod);
    }
    lines += '\n';
  }
  if (report.replica_alone && report.replica_of_four) {
    const ReplicaMemory& alone = *report.replica_alone;
    const ReplicaMemory& largest = *report.replica_of_four;
    lines += fmt::format(
        "RSS over idle: {:.1f} MiB alone; {:.1f} MiB, or {:.2f} of that, in the largest of 4, "
        "which has {} Pods and peaked at {:.1f} MiB\n",
        mebibytes(alone.added_bytes), mebibytes(largest.added_bytes),
        mebibytes(largest.added_bytes) / mebibytes(alone.added_bytes), largest.pods,
        mebibytes(largest.added_bytes_at_peak));
  }
  if (report.signed_by_others > 0) {
    lines += fmt::format("A signer of the cluster's own issued {} of the certificates\n",
                         report.signed_by_others);
  }
  return lines;
}

}  // namespace

std::string as_table(const Report& report) {
  std::vector<std::vector<std::string>> rows{{"Phase", "Operations", "Reconciles", "Per s",
                                              "CPU us", "p50 ms", "p99 ms", "RSS MiB", "Server us",
                                              "Server p99 ms"}};
  const auto add = [&](const char* name, const std::optional<Measurement>& phase) {
    if (phase) rows.push_back(cells_of(name, *phase));
  };
  add("messages", report.messages);
  add("sync", report.sync);
  add("top rate", report.top_rate);
  add("paced", report.paced);
  add("handover", report.handover);
  add("relist", report.relist);
  add("quiet, alone", report.quiet_alone);
  add("quiet, in flood", report.quiet_in_flood);
  return heading_of(report.options) + as_columns(rows) + footnotes_of(report);
}

}  // namespace keelson::bench
