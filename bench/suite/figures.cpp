#include "bench/suite/figures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/common/columns.hpp"

namespace keelson::bench {
namespace {

constexpr std::optional<double> no_target;

std::string typical(const Series& runs, Unit unit) { return spelled(median(runs), unit); }

/// A ratio, with the two medians that it is of.
Figure ratio_figure(std::string measure, Unit unit, const Series& above, const Series& below,
                    std::optional<double> target = no_target) {
  return {std::move(measure), Unit::ratio, ratios(above, below), target,
          fmt::format("{} against {}", typical(above, unit), typical(below, unit))};
}

/// Reads the runs of one variant.
class VariantRuns {
 public:
  VariantRuns(const Results& results, Variant variant) {
    for (const ScenarioRun& run : results.scenarios) {
      if (run.variant == variant) reports_.push_back(run.report);
    }
  }

  using PhaseOf = std::optional<Measurement> Report::*;

  [[nodiscard]] Series cpu(PhaseOf phase = &Report::top_rate) const {
    return of([&](const Report& run) { return (run.*phase).value().cpu_us_per_operation.value(); });
  }
  [[nodiscard]] Series rate(PhaseOf phase = &Report::top_rate) const {
    return of([&](const Report& run) { return (run.*phase).value().per_second; });
  }
  [[nodiscard]] Series p99(
      PhaseOf phase, std::optional<Latency> Measurement::* which = &Measurement::latency) const {
    return of([&](const Report& run) { return ((run.*phase).value().*which).value().p99_ms; });
  }
  [[nodiscard]] Series floor() const {
    return of([](const Report& run) { return run.floor.value().cpu_us_per_event; });
  }
  [[nodiscard]] Series rss_per_pod() const {
    return of([](const Report& run) { return run.rss_bytes_per_pod.value(); });
  }
  [[nodiscard]] Series peak_rss() const { return of(&Report::peak_rss_bytes); }
  [[nodiscard]] Options options() const {
    return reports_.empty() ? Options{} : reports_.front().options;
  }

 private:
  template <class Read>
  [[nodiscard]] Series of(Read read) const {
    return series_of(reports_, read);
  }

  std::vector<Report> reports_;
};

Figure peak_figure(std::string measure, const VariantRuns& runs, std::optional<double> target) {
  return {std::move(measure), Unit::bytes, runs.peak_rss(), target,
          fmt::format("{} Pods; the relist took {} a Pod", runs.options().count,
                      typical(runs.cpu(&Report::relist), Unit::microseconds))};
}

Figure floor_figure(std::string measure, const VariantRuns& runs, std::optional<double> target) {
  return ratio_figure(std::move(measure) + ", over the floor", Unit::microseconds, runs.cpu(),
                      runs.floor(), target);
}

Figure paced_figure(std::string measure, const VariantRuns& runs) {
  return {
      std::move(measure), Unit::milliseconds, runs.p99(&Report::paced), 5,
      fmt::format(
          "at {}; the server's own was {}", typical(runs.rate(&Report::paced), Unit::per_second),
          typical(runs.p99(&Report::paced, &Measurement::server_lateness), Unit::milliseconds))};
}

/// Its target is twice what it takes alone, or 5 ms if that is more.
Figure quiet_figure(std::string measure, const VariantRuns& runs) {
  const Series alone = runs.p99(&Report::quiet_alone);
  return {std::move(measure), Unit::milliseconds, runs.p99(&Report::quiet_in_flood),
          std::max(2 * median(alone), 5.0), typical(alone, Unit::milliseconds) + " alone"};
}

Figure sending_figure(std::string measure, Unit unit, const Results& results,
                      double Sending::* read) {
  Series protobuf;
  Series json;
  for (const Sending& one : results.sendings)
    (one.encoding == Encoding::json ? json : protobuf).push_back(one.*read);
  return ratio_figure(std::move(measure), unit, protobuf, json);
}

std::vector<Figure> scenario_figures(const Results& results) {
  const auto of = [&](Variant variant) { return VariantRuns{results, variant}; };
  const VariantRuns small = of(Variant::small);
  const VariantRuns large = of(Variant::large);
  const auto scaling = [&](std::string_view what, Unit unit, const Series& many,
                           const Series& few) {
    Figure figure =
        ratio_figure(fmt::format("{}, with ten times the Pods", what), unit, many, few, 1.3);
    figure.detail += fmt::format(", at {} and {}", large.options().count, small.options().count);
    return figure;
  };
  const auto threading = [&](std::string_view what, Variant every, Variant one,
                             VariantRuns::PhaseOf phase) {
    Figure figure = ratio_figure(fmt::format("{} a second, every thread against one", what),
                                 Unit::per_second, of(every).rate(phase), of(one).rate(phase));
    figure.detail += fmt::format(", with {} threads", of(every).options().threads);
    return figure;
  };
  return {
      peak_figure("Peak RSS, a relist that finds a tenth changed", of(Variant::relist_tenth),
                  200 << 20),
      peak_figure("Peak RSS, a relist that finds all changed", of(Variant::relist_all), 300 << 20),
      floor_figure("CPU per event, metadata read", of(Variant::events_one_thread), 4),
      floor_figure("The same on every CPU", of(Variant::events), no_target),
      floor_figure("CPU per event, metadata read, in JSON", of(Variant::json), no_target),
      floor_figure("CPU per event, spec read", of(Variant::spec_one_thread), no_target),
      floor_figure("CPU per reconcile with a patch", of(Variant::patch), 18),
      floor_figure("CPU per reconcile with an apply", of(Variant::apply), no_target),
      paced_figure("p99 at half the top rate", of(Variant::events_one_thread)),
      paced_figure("The same on every CPU", of(Variant::events)),
      scaling("RSS per Pod", Unit::bytes, large.rss_per_pod(), small.rss_per_pod()),
      scaling("CPU per Pod listed", Unit::microseconds, large.cpu(&Report::sync),
              small.cpu(&Report::sync)),
      scaling("CPU per event", Unit::microseconds, large.cpu(), small.cpu()),
      quiet_figure("p99 of a quiet loop beside a flooded one", of(Variant::actors_one_thread)),
      quiet_figure("The same on every CPU", of(Variant::actors)),
      ratio_figure("RSS per Pod, all different against similar", Unit::bytes,
                   of(Variant::distinct).rss_per_pod(), of(Variant::similar).rss_per_pod()),
      threading("Events (metadata)", Variant::events, Variant::events_one_thread,
                &Report::top_rate),
      threading("Events (spec)", Variant::spec, Variant::spec_one_thread, &Report::top_rate),
      threading("Actors' messages", Variant::actors, Variant::actors_one_thread,
                &Report::messages)};
}

std::vector<std::string> cells_of(const Figure& figure) {
  const std::string target = figure.target ? "<= " + spelled(*figure.target, figure.unit) : "";
  const std::string verdict{figure.verdict()};
  if (figure.runs.empty()) return {figure.measure, target, "", verdict, "", ""};
  const auto [least, most] = std::ranges::minmax(figure.runs);
  return {figure.measure,
          target,
          typical(figure.runs, figure.unit),
          verdict,
          figure.detail,
          figure.runs.size() == 1
              ? "1"
              : fmt::format("{}: {} to {}", figure.runs.size(), spelled(least, figure.unit),
                            spelled(most, figure.unit))};
}

/// Parts that were measured together share a line.
std::string occasions_of(const Results& results) {
  std::map<std::string, std::string> parts;
  for (const Occasion& occasion : results.occasions) {
    std::string when = format_time(occasion.time);
    if (occasion.distinct) when += ", with Pods that all differ";
    if (!occasion.pods_from.empty()) when += ", with Pods from " + occasion.pods_from;
    if (occasion.shrink > 1)
      when += fmt::format(", at 1/{} size, so of no weight", occasion.shrink);
    parts[when] += fmt::format(" {}", string_at(to_json(occasion.part), ""));
  }
  std::string lines;
  for (const auto& [when, names] : parts) lines += fmt::format("Measured {}:{}\n", when, names);
  return lines;
}

}  // namespace

std::vector<Comparison> comparisons(const Results& results) {
  std::vector<Comparison> all;
  const auto add = [&](Comparison comparison, auto runs, auto read) {
    comparison.keelson = series_of(results.keelson.*runs, read);
    comparison.peer = series_of(results.peer.*runs, read);
    all.push_back(std::move(comparison));
  };
  const auto charted = [](std::string measure, Unit unit, std::optional<double> target) {
    return Comparison{std::move(measure), unit, {}, {}, target, true};
  };
  constexpr Unit micro = Unit::microseconds;
  const double idled = median(series_of(results.keelson.idle, &IdleRun::seconds));

  add(charted("RSS per cached Pod, just synced", Unit::bytes, 1.0 / 20), &Side::pods,
      [](const PodRun& run) {
        return growth_each(run.empty_rss_bytes, run.synced_rss_bytes, run.pods);
      });
  add(charted(
          fmt::format("RSS per cached Pod, after {:.0f} idle minutes", idled > 0 ? idled / 60 : 5),
          Unit::bytes, no_target),
      &Side::idle,
      [](const IdleRun& run) { return growth_each(run.empty_rss_bytes, run.rss_bytes, run.pods); });
  add(charted("Idle RSS, approver and signer", Unit::bytes, 0.25), &Side::csr,
      &CsrRun::idle_rss_bytes);
  add({.measure = "Idle RSS, caching no Pods", .target = 0.25}, &Side::pods,
      &PodRun::empty_rss_bytes);
  add(charted("CPU per Pod change, in bursts of 200", micro, 1.0 / 6), &Side::pods,
      &PodRun::burst_cpu_us);
  add(charted("CPU per Pod change, unpaused", micro, no_target), &Side::pods,
      &PodRun::unpaused_cpu_us);
  add({"CPU per Pod listed", micro}, &Side::pods, &PodRun::list_cpu_us);
  add(charted("CPU per approved and signed CSR", micro, 0.5), &Side::csr,
      [](const CsrRun& run) { return run.backlog.cpu_us_per_operation.value(); });
  add({.measure = "Time to drain the CSRs", .unit = Unit::seconds, .target = 1}, &Side::csr,
      [](const CsrRun& run) { return run.backlog.seconds; });
  add({.measure = "API server's CPU per Pod listed", .unit = micro, .target = 1.1}, &Side::pods,
      &PodRun::server_list_cpu_us);
  return all;
}

std::string_view Figure::verdict() const {
  if (runs.empty()) return "not measured";
  if (!target) return "";
  return median(runs) <= *target ? "met" : "missed";
}

std::vector<Figure> figures(const Results& results) {
  std::vector<Figure> all;
  for (const Comparison& one : comparisons(results)) {
    all.push_back(ratio_figure(one.measure, one.unit, one.keelson, one.peer, one.target));
  }
  all.push_back(sending_figure("API server's CPU per change, protobuf against JSON",
                               Unit::microseconds, results, &Sending::cpu_us));
  all.push_back(
      sending_figure("Bytes per change, likewise", Unit::bytes, results, &Sending::bytes));
  std::ranges::move(scenario_figures(results), std::back_inserter(all));
  return all;
}

std::string as_table(const Results& results) {
  std::vector<std::vector<std::string>> rows{
      {"Measure", "Target", "Median", "Verdict", "Made of", "Runs"}};
  for (const Figure& figure : figures(results)) rows.push_back(cells_of(figure));
  std::string text = as_columns(rows) + fmt::format("\nMachine: {}\n", results.machine);
  if (!results.peer_version.empty()) {
    text += fmt::format("The first {} rows are keelson against kube-controller-manager of {}\n",
                        comparisons(results).size(), results.peer_version);
  }
  return text + occasions_of(results);
}

}  // namespace keelson::bench
