#include "io/study/study.hpp"

#include <algorithm>

#include "io/study/figures.hpp"

namespace poisson3d::io {

Study::Level& Study::add_level(const Grid& grid, const Analysis& analysis) {
  return levels.emplace_back(
      Level{grid.nodes(), grid.largest_step(), analysis.exact, grid.least_step()});
}

void Study::add(const Rung& rung, Report report) {
  // An error that was not reached must not make all changes count as noise.
  const double error =
      std::max(std::min(report.largest_error, largest_stalled_error), study_tolerance);
  const Analysis& analysis = report.analysis;
  if (rung.is_level) add_level(rung.problem.structure.grid, analysis);
  error_noise =
      std::max(error_noise, 10 * error * std::max(-analysis.min.value, analysis.max.value));
  // The margin is for the rounding in the sums.
  const std::vector<Figure> figures = figures_of(rung.problem, report, 10 * error);
  quantities.resize(figures.size());
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const double value = *figures[i].value;
    Series& series = quantities[i];
    series.name = figures[i].name;
    if (rung.is_level) series.values.push_back(value);
    if (rung.is_level)
      series.first_order = report.limits.first_order * std::fabs(value) + figures[i].kink_error;
    if (!rung.is_level) series.between = value;
    series.noise =
        std::max(series.noise, figures[i].noise + report.limits.remainder * std::fabs(value));
    series.has_limit = figures[i].has_limit;
  }
}

Trend Study::Series::trend() const {
  if (judged) return *judged;
  Trend found = Trend::of(values, noise);
  if (!has_limit) found.extrapolated = found.uncertainty = std::nullopt;
  if (!has_limit || !between || values.size() < 3) return found;
  const auto last = values.end();
  const Estimate estimate = Estimate::of({last[-3], last[-2], *between, last[-1]});
  found.extrapolated = estimate.value;
  found.uncertainty = estimate.uncertainty + noise + first_order;
  return found;
}

std::vector<double> Study::errors(double Deviation::*norm) const {
  std::vector<double> all(levels.size());
  std::ranges::transform(levels, all.begin(), [&](const Level& level) {
    return level.exact.value_or(Deviation{}).*norm;
  });
  return all;
}

std::optional<double> Study::order() const {
  if (has_exact()) return order_of_errors(errors(&Deviation::linf), error_noise);
  std::vector<double> orders;
  for (const Series& series : quantities) {
    if (const std::optional<double> found = series.trend().order) orders.push_back(*found);
  }
  if (orders.empty()) return std::nullopt;
  std::ranges::sort(orders);
  return orders[(orders.size() - 1) / 2];
}

bool Study::is_settled() const {
  if (has_exact()) return errors(&Deviation::linf).back() <= error_noise;
  return std::ranges::all_of(
      quantities, [](const Series& series) { return series.trend().kind == Trend::Kind::settled; });
}

std::vector<std::string> warnings_about_bars(const Structure& structure) {
  if (structure.sides_of(Wall::Kind::open) == 0) return {};
  return {
      "an open wall's own error is the same on every grid, so it is not in the uncertainties; use "
      "'free_space' in place of 'open'"};
}

}  // namespace poisson3d::io
