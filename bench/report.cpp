#include "bench/report.hpp"

#include <fmt/format.h>

namespace keelson::bench {
namespace {

double mebibytes(std::uint64_t bytes) { return static_cast<double>(bytes) / (1U << 20U); }

std::string table_row(std::string_view phase, const std::optional<Measurement>& row) {
  if (!row) return "";
  return fmt::format("{:<9}{:>11}{:>12}{:>10.0f}{:>11.1f}{:>10.2f}{:>10.2f}{:>9.1f}{:>14.1f}\n",
                     phase, row->operations, row->reconciles, row->per_second,
                     row->cpu_us_per_operation, row->latency.p50_ms, row->latency.p99_ms,
                     mebibytes(row->rss_bytes), row->server_cpu_us_per_operation);
}

}  // namespace

std::string as_table(const Report& report) {
  const Options& options = report.options;
  return fmt::format("{}: {} Pods of {} workloads, concurrency {}, threads {}\n",
                     string_at(to_json(options.scenario), ""), options.count, options.workloads,
                     options.concurrency, options.threads) +
         "PHASE     OPERATIONS  RECONCILES     PER S  CPU us/OP    P50 ms    P99 ms  RSS MiB"
         "  SERVER us/OP\n" +
         table_row("sync", report.sync) + table_row("top rate", report.top_rate) +
         table_row("paced", report.paced) +
         fmt::format("RSS: {:.1f} MiB at start, {} bytes a Pod once synced, {:.1f} MiB at peak\n",
                     mebibytes(report.rss_bytes_at_start), report.rss_bytes_per_pod,
                     mebibytes(report.peak_rss_bytes));
}

}  // namespace keelson::bench
