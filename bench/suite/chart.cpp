#include "bench/suite/chart.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/suite/figures.hpp"

namespace keelson::bench {
namespace {

constexpr int chart_width = 720;
constexpr int chart_margin = 24;
constexpr int first_pair_top = 84;
constexpr int pair_height = 76;
constexpr int bar_height = 18;
constexpr double longest_bar = 580;

/// The colours are also attributes, for viewers that know no CSS.
constexpr std::string_view chart_style = R"(<style>
@media (prefers-color-scheme: dark) {
  .page { fill: #0d1117; stroke: #3d444d }
  text { fill: #e6edf3 }
  .ours { fill: #4493f8 }
  .theirs { fill: #767f8b }
}
</style>
)";
constexpr std::string_view our_paint = R"(class="ours" fill="#0969da")";
constexpr std::string_view their_paint = R"(class="theirs" fill="#9aa4af")";

/// Every text is the program's own, so none needs escaping.
std::string svg_text(double x, int y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x=\"{:.0f}\" y=\"{}\" {}>{}</text>\n", x, y, attributes, text);
}

std::string labelled_bar(int left, int top, double length, std::string_view paint,
                         std::string_view label) {
  return fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{:.1f}\" height=\"{}\" rx=\"2\" {}/>\n", left,
                     top, length, bar_height, paint) +
         svg_text(left + length + 8, top + 14, label);
}

/// With the signs that a terminal's table does without.
std::string typeset(double number, Unit unit) {
  std::string text = spelled(number, unit);
  if (text.ends_with(" us")) text.replace(text.size() - 2, 1, "&#181;");
  if (text.ends_with('x')) text.replace(text.size() - 1, 1, "&#215;");
  return text;
}

std::string pair_of_bars(const Comparison& comparison, int top) {
  const double ours = median(comparison.keelson);
  const double theirs = median(comparison.peer);
  const auto bar = [&](int down, double value, std::string_view paint) {
    const double length = std::max(0.0, longest_bar * value / std::max({ours, theirs, 1e-9}));
    return labelled_bar(chart_margin, top + down, length, paint, typeset(value, comparison.unit));
  };
  const double ratio = median(ratios(comparison.keelson, comparison.peer));
  return svg_text(chart_margin, top + 12, comparison.measure, R"(font-weight="bold")") +
         svg_text(chart_width - chart_margin, top + 12, typeset(ratio, Unit::ratio),
                  R"(font-weight="bold" text-anchor="end")") +
         bar(20, ours, our_paint) + bar(22 + bar_height, theirs, their_paint);
}

}  // namespace

std::string as_chart(const Results& results) {
  constexpr std::string_view title = "Memory and CPU on the same API server (less is better)";
  std::string body = svg_text(chart_margin, 34, title, R"(font-size="17" font-weight="bold")") +
                     labelled_bar(chart_margin, 46, bar_height, our_paint, "keelson") +
                     labelled_bar(130, 46, bar_height, their_paint, "kube-controller-manager");
  int top = first_pair_top;
  for (const Comparison& comparison : comparisons(results)) {
    if (!comparison.charted || comparison.peer.empty()) continue;
    body += pair_of_bars(comparison, top);
    top += pair_height;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(role="img" font-family="Helvetica, Arial, sans-serif" font-size="14" fill="#1f2328">)"
      "\n<title>{4}</title>\n{5}"
      R"(<rect class="page" x="0.5" y="0.5" width="{2}" height="{3}" rx="6" fill="#ffffff" )"
      R"(stroke="#d1d9e0"/>)"
      "\n{6}</svg>\n",
      chart_width, top + 4, chart_width - 1, top + 3, title, chart_style, body);
}

}  // namespace keelson::bench
