#include <fmt/format.h>

#include <algorithm>

#include "io/plot/canvas.hpp"
#include "io/plot/plot.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

/// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
constexpr std::size_t most_points = 8000;
constexpr std::size_t most_dotted_points = 40;

struct Curve {
  std::string label;
  std::vector<double> x{}, y{};
  bool is_guide = false;

  void add(double at, double value) {
    x.push_back(at);
    y.push_back(value);
  }
};

struct Chart {
  std::string title, x_label, y_label;
  bool log_x = false, log_y = false;
  std::vector<Curve> curves{};

  Scale scale(std::vector<double> Curve::*values, bool logarithmic) const {
    std::vector<double> all;
    for (const Curve& curve : curves)
      all.insert(all.end(), (curve.*values).begin(), (curve.*values).end());
    return Scale::covering(all, logarithmic).padded(0.04);
  }

  std::string draw() const {
    const Panel panel{100, 48, 560, 380};
    const auto entries = static_cast<double>(
        std::ranges::count_if(curves, [](const Curve& curve) { return !curve.label.empty(); }));
    Canvas canvas(panel.right() + 40, panel.bottom() + 60 + 20 * entries, title);
    const Scale x = scale(&Curve::x, log_x);
    const Scale y = scale(&Curve::y, log_y);
    canvas.horizontal_axis(panel, x, x_label, true);
    canvas.vertical_axis(panel, y, y_label, true);
    canvas.frame(panel);
    for (std::size_t c = 0; c < curves.size(); ++c) {
      const Curve& curve = curves[c];
      const std::string colour = curve.is_guide ? "#666" : colours.at(c % colours.size());
      const std::string style =
          fmt::format(R"(stroke="{}" {})", colour,
                      curve.is_guide ? R"(stroke-dasharray="5 5")" : R"(stroke-width="1.8")");
      std::string path;
      for (std::size_t i = 0; i < curve.x.size(); ++i) {
        const bool skipped =
            i % divide_up(curve.x.size(), most_points) != 0 && i + 1 < curve.x.size();
        if (skipped || !x.shows(curve.x[i]) || !y.shows(curve.y[i])) continue;
        const double px = panel.x(x.position(curve.x[i]));
        const double py = panel.y(y.position(curve.y[i]));
        path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', px, py);
        if (!curve.is_guide && curve.x.size() <= most_dotted_points) canvas.dot(px, py, colour);
      }
      canvas.path(path, style);
      if (curve.label.empty()) continue;
      const double row = panel.bottom() + 62 + 20 * static_cast<double>(c);
      canvas.line(panel.left, row, panel.left + 28, row, style);
      canvas.text(panel.left + 36, row + 4.5, curve.label, "start");
    }
    return canvas.finish();
  }
};

/// How far each level is from a quantity's limit, as a part of that limit.
std::optional<Curve> distances(const Study& study, const Study::Series& series) {
  const Trend trend = series.trend();
  if (!trend.order || !trend.extrapolated) return std::nullopt;
  Curve curve{fmt::format("{}, order {:.2f}", series.name, *trend.order)};
  const double size = std::max(std::fabs(*trend.extrapolated), std::fabs(series.values.back()));
  for (std::size_t i = 0; i < series.values.size(); ++i)
    curve.add(study.levels[i].spacing, std::fabs(series.values[i] - *trend.extrapolated) / size);
  return curve;
}

std::optional<double> add_quantities(const Study& study, const std::string& quantity,
                                     Chart& chart) {
  std::vector<std::string> names;
  std::optional<double> order = study.order();
  for (const Study::Series& series : study.quantities) {
    const std::optional<Curve> curve = distances(study, series);
    if (!curve) continue;
    names.push_back(series.name);
    if (quantity.empty() ? chart.curves.size() < colours.size() : series.name == quantity)
      chart.curves.push_back(*curve);
    if (series.name == quantity) order = series.trend().order;
  }
  if (chart.curves.empty() && !quantity.empty()) {
    throw InputError("--quantity", "the study has no converging quantity " + quote(quantity),
                     suggest(quantity, names, "those that converge are"));
  }
  chart.y_label = "relative distance from the extrapolated value";
  if (chart.curves.empty()) chart.title = "no quantity converges at an order";
  return order;
}

}  // namespace

std::string draw_line(const Line& line, const std::vector<double>& values, const std::string& label,
                      const std::string& length_unit, bool logarithmic) {
  const std::string title =
      fmt::format("from {} to {}", point_text(line.points.front()), point_text(line.points.back()));
  return Chart{title,       axis_label("distance", length_unit), label, false,
               logarithmic, {{"", line.distances, values}}}
      .draw();
}

std::string draw_history(const History& history, const Summary& summary) {
  Chart chart{fmt::format("{}: {}", name_of(summary.settings.method), name_of(summary.status)),
              "iteration", "size", false, true};
  for (const Stop stop : {Stop::max_error, Stop::max_change, Stop::residual}) {
    Curve curve{stop == Stop::max_change ? axis_label(name_of(stop), summary.units.si("V"))
                                         : name_of(stop)};
    for (const Check& check : history.rows) {
      if (check.figure(stop) > 0)
        curve.add(static_cast<double>(check.iteration), check.figure(stop));
    }
    if (!curve.x.empty()) chart.curves.push_back(curve);
  }
  const double tolerance = summary.settings.tolerance;
  chart.curves.push_back({"tolerance of " + name_of(summary.settings.stop),
                          {0, static_cast<double>(summary.progress.last.iteration)},
                          {tolerance, tolerance},
                          true});
  return chart.draw();
}

std::string draw_study(const Study& study, const std::string& quantity) {
  Chart chart{"error against spacing", axis_label("spacing", study.units.length),
              axis_label("error", study.units.si("V")), true, true};
  std::optional<double> order = study.order();
  if (study.has_exact() && quantity.empty()) {
    chart.curves = {{"linf"}, {"l2"}};
    for (const Study::Level& level : study.levels) {
      chart.curves[0].add(level.spacing, level.exact.value_or(Deviation{}).linf);
      chart.curves[1].add(level.spacing, level.exact.value_or(Deviation{}).l2);
    }
  } else {
    order = add_quantities(study, quantity, chart);
  }
  if (order && !chart.curves.empty()) {
    const Curve first = chart.curves.front();
    Curve guide{fmt::format("slope {:.2f}", *order), {}, {}, true};
    for (const double spacing : {first.x.front(), first.x.back()})
      guide.add(spacing, 1.5 * first.y.back() * std::pow(spacing / first.x.back(), *order));
    chart.curves.push_back(guide);
  }
  return chart.draw();
}

}  // namespace poisson3d::io
