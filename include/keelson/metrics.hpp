#pragma once
#include <keelson/detail/compiler.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
}  // namespace prometheus

namespace keelson {

using MetricLabels = std::map<std::string, std::string>;

/// Series are cheap handles that keep their registry alive. A default-constructed one does nothing.
class Counter {
 public:
  void add(double amount = 1) const;
  [[nodiscard]] double value() const;

 private:
  friend class Metrics;
  std::shared_ptr<prometheus::Counter> series_;
};

class Gauge {
 public:
  void set(double value) const;
  void add(double amount) const;
  [[nodiscard]] double value() const;

 private:
  friend class Metrics;
  std::shared_ptr<prometheus::Gauge> series_;
};

class Histogram {
 public:
  void observe(double value) const;

 private:
  friend class Metrics;
  std::shared_ptr<prometheus::Histogram> series_;
};

/// A registry of Prometheus metrics. Copies share it, and any thread may use it. Asking again for
/// a name and labels gives the same series; that takes a lock, so keep the handle on a hot path.
class Metrics {
 public:
  Metrics();

  [[nodiscard]] Counter counter(const std::string& name, const std::string& help,
                                const MetricLabels& labels = {}) const;
  [[nodiscard]] Gauge gauge(const std::string& name, const std::string& help,
                            const MetricLabels& labels = {}) const;
  [[nodiscard]] Histogram histogram(const std::string& name, const std::string& help,
                                    const std::vector<double>& buckets,
                                    const MetricLabels& labels = {}) const;

  /// Has `refresh` called before each `render`, for as long as the returned token is held.
  [[nodiscard]] std::shared_ptr<void> before_render(std::function<void()> refresh) const;

  /// Prometheus's text format, with the `process_*` series.
  [[nodiscard]] std::string render() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace keelson
