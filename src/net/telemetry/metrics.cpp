#include <keelson/metrics.hpp>
#include <keelson/text.hpp>
#include <keelson/version.hpp>
#include "net/telemetry/stderr_writer.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <mutex>

namespace keelson {
namespace {

/// One label value that is not UTF-8 would make Prometheus reject the whole scrape.
MetricLabels scrapable_labels(MetricLabels labels) {
  for (auto& [name, value] : labels) value = printable(value);
  return labels;
}

/// prometheus-cpp writes help as it is given.
std::string scrapable_help(const std::string& help) {
  std::string escaped;
  for (const char c : printable(help)) escaped.append(c == '\\' ? 2 : 1, c);
  return escaped;
}

prometheus::MetricFamily process_cpu_family() {
  prometheus::ClientMetric sample;
  sample.counter.value = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return {"process_cpu_seconds_total",
          "User and system CPU time used, in seconds.",
          prometheus::MetricType::Counter,
          {sample}};
}

prometheus::MetricFamily version_family() {
  prometheus::ClientMetric sample;
  sample.label = {{"version", std::string{version()}}};
  sample.gauge.value = 1;
  return {"keelson_build_info",
          "Always 1, with keelson's version as a label.",
          prometheus::MetricType::Gauge,
          {sample}};
}

prometheus::MetricFamily dropped_log_lines_family() {
  prometheus::ClientMetric sample;
  sample.counter.value = static_cast<double>(detail::StderrWriter::instance().dropped());
  return {"keelson_log_dropped_lines_total",
          "Log lines that a stalled or closed stderr did not take.",
          prometheus::MetricType::Counter,
          {sample}};
}

/// Has no sample where there is no /proc.
prometheus::MetricFamily process_memory_family() {
  prometheus::MetricFamily family{"process_resident_memory_bytes",
                                  "Resident memory, in bytes.",
                                  prometheus::MetricType::Gauge,
                                  {}};
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream statm{"/proc/self/statm"};
  if (statm >> mapped_pages >> resident_pages) {
    family.metric.emplace_back().gauge.value =
        resident_pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
  }
  return family;
}

/// Once `retire` returns, no other thread is inside `refresh`, so it may refer to its token's
/// owner.
class RenderHook {
 public:
  explicit RenderHook(std::function<void()> refresh) : refresh_(std::move(refresh)) {}

  void run() {
    const std::scoped_lock lock{mutex_};
    if (!retired_) refresh_();
  }
  void retire() {
    const std::scoped_lock lock{mutex_};
    retired_ = true;
  }

 private:
  std::recursive_mutex mutex_;  ///< Recursive, since `refresh` may drop the token.
  std::function<void()> refresh_;
  bool retired_ = false;
};

}  // namespace

void Counter::add(double amount) const {
  if (series_) series_->Increment(amount);
}

double Counter::value() const { return series_ ? series_->Value() : 0; }

void Gauge::set(double value) const {
  if (series_) series_->Set(value);
}

void Gauge::add(double amount) const {
  if (!series_) return;
  if (amount < 0) {
    series_->Decrement(-amount);
  } else {
    series_->Increment(amount);
  }
}

double Gauge::value() const { return series_ ? series_->Value() : 0; }

void Histogram::observe(double value) const {
  if (series_) series_->Observe(value);
}

struct Metrics::State {
  prometheus::Registry registry;
  std::mutex mutex;
  std::vector<std::weak_ptr<RenderHook>> hooks;
};

Metrics::Metrics() : state_(std::make_shared<State>()) {}

Counter Metrics::counter(const std::string& name, const std::string& help,
                         const MetricLabels& labels) const {
  auto& family =
      prometheus::BuildCounter().Name(name).Help(scrapable_help(help)).Register(state_->registry);
  Counter handle;
  handle.series_ = {state_, &family.Add(scrapable_labels(labels))};
  return handle;
}

Gauge Metrics::gauge(const std::string& name, const std::string& help,
                     const MetricLabels& labels) const {
  auto& family =
      prometheus::BuildGauge().Name(name).Help(scrapable_help(help)).Register(state_->registry);
  Gauge handle;
  handle.series_ = {state_, &family.Add(scrapable_labels(labels))};
  return handle;
}

Histogram Metrics::histogram(const std::string& name, const std::string& help,
                             const std::vector<double>& buckets, const MetricLabels& labels) const {
  auto& family =
      prometheus::BuildHistogram().Name(name).Help(scrapable_help(help)).Register(state_->registry);
  Histogram handle;
  handle.series_ = {state_, &family.Add(scrapable_labels(labels), buckets)};
  return handle;
}

std::shared_ptr<void> Metrics::before_render(std::function<void()> refresh) const {
  auto hook = std::make_shared<RenderHook>(std::move(refresh));
  const std::scoped_lock lock{state_->mutex};
  std::erase_if(state_->hooks, [](const auto& each) { return each.expired(); });
  state_->hooks.push_back(hook);
  return {hook.get(), [hook](RenderHook* /*same*/) { hook->retire(); }};
}

std::string Metrics::render() const {
  std::unique_lock lock{state_->mutex};
  const auto hooks = state_->hooks;
  lock.unlock();
  for (const auto& each : hooks) {
    if (const auto hook = each.lock()) hook->run();
  }
  auto families = state_->registry.Collect();
  families.push_back(version_family());
  families.push_back(dropped_log_lines_family());
  families.push_back(process_cpu_family());
  families.push_back(process_memory_family());
  return prometheus::TextSerializer{}.Serialize(families);
}

}  // namespace keelson
