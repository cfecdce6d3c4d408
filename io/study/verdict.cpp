#include "io/study/verdict.hpp"

#include <fmt/format.h>

#include "io/study/figures.hpp"
#include "solver/spacing/alignment.hpp"
#include "solver/spacing/surroundings.hpp"

namespace poisson3d::io {
namespace {

constexpr std::size_t least_grids = 3;
constexpr double least_solver_error = 1e-14;
/// Bars within this many times the error that no grid lowers are not worth a finer one.
constexpr double most_floors = 10;

std::vector<int> parts_of(const Study& study) {
  std::vector<int> parts(study.levels.size());
  std::ranges::transform(study.levels, parts.begin(), &Study::Level::parts);
  return parts;
}

void add_values(const std::vector<Figure>& figures, const Limits& limits, Study& study) {
  const std::vector<int> parts = parts_of(study);
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const Figure& figure = figures[i];
    Study::Series& series = study.quantities[i];
    series.name = figure.name;
    series.has_limit = figure.has_limit;
    series.values.push_back(*figure.value);
    const double size = larger(figure.scale, std::fabs(*figure.value));
    series.noise = figure.noise + limits.remainder * size;
    series.first_order = limits.first_order * size + figure.kink_error;
    series.judged = Trend::along(parts, series.values, series.noise);
  }
}

/// Into the study, and into the figures' report.
Doubts put_estimates(const std::vector<Figure>& figures, Estimate::Fall fall,
                     const Surroundings& surroundings, Study& study) {
  const std::vector<int> parts = parts_of(study);
  Doubts doubts;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const Figure& figure = figures[i];
    Study::Series& series = study.quantities[i];
    if (!figure.has_limit) continue;
    const Estimate estimate = Estimate::along(parts, series.values, fall);
    double bar = estimate.uncertainty + series.noise + series.first_order;
    if (figure.kind == Figure::Kind::field)
      bar += figure.scale * surroundings.field_error_at(figure.at);
    if (figure.kind == Figure::Kind::charge) doubts.charge = larger(doubts.charge, bar);
    if (figure.kind == Figure::Kind::potential) doubts.potential = larger(doubts.potential, bar);
    Trend& trend = series.judged.value();
    trend.extrapolated = *figure.value = estimate.value;
    trend.uncertainty = bar;
  }
  return doubts;
}

void judge(const std::vector<Figure>& figures, double solver_error, Verdict& verdict) {
  Verdict::Hints& hints = verdict.hints;
  verdict.reached = 0;
  // The noise of a solve that has stalled far off would pass any figure for 0.
  if (solver_error > verdict.target) {
    verdict.reached = solver_error;
    hints.worst = "the potential";
  }
  double floor = verdict.reached;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const Figure& figure = figures[i];
    const Study::Series& series = verdict.study.quantities.at(i);
    const double bar = series.trend().uncertainty.value_or(0);
    // Where the scale is 0, the solver's noise is the test.
    if (!figure.has_limit || larger(figure.scale, bar - series.noise) <= figure.noise) continue;
    const double scale = larger(figure.scale, figure.noise);
    floor = larger(floor, series.noise / scale);
    if (bar / scale <= verdict.reached) continue;
    verdict.reached = bar / scale;
    hints.worst = figure.name;
  }
  hints.is_at_its_floor = floor > verdict.target && verdict.reached <= most_floors * floor;
}

}  // namespace

std::string Verdict::shortfall(const std::string& cause) const {
  std::string state = fmt::format("{} is good to {:.1e} of its scale", hints.worst, reached);
  if (std::isnan(reached)) state = "there are too few grids for error bars";
  if (hints.misses_a_part)
    state = "the finest grid still misses a part, so there are no error bars";
  return fmt::format("the accuracy of {:g} is not met: {}, and {}", target, state, cause);
}

void Verdict::add(const Problem& problem, int parts, Report& report) {
  const double error = larger(report.largest_error, least_solver_error);
  const std::vector<Figure> figures = figures_of(problem, report, error);
  // A grid that missed a part has solved another problem, so the count starts again.
  if (hints.misses_a_part || study.quantities.size() != figures.size()) {
    study.levels.clear();
    study.quantities.assign(figures.size(), {});
  }
  study.add_level(problem.structure.grid, report.analysis).parts = parts;
  hints = {.misses_a_part = report.limits.misses_a_part};
  for (const Figure& figure : figures) {
    if (figure.has_limit && figure.noise > 0)
      hints.noise = larger(hints.noise, figure.noise / figure.scale);
  }
  reached = not_a_number;
  add_values(figures, report.limits, study);
  if (study.levels.size() < least_grids || hints.misses_a_part || !(error < infinity)) return;

  std::vector<Vec3> probes(report.probes.size());
  std::ranges::transform(report.probes, probes.begin(), &NamedProbe::at);
  const auto fall =
      lies_on_nodes(problem, probes, base) ? Estimate::Fall::smooth : Estimate::Fall::scattered;
  const Doubts doubts = put_estimates(figures, fall, Surroundings(problem), study);
  // The scales too are those of the best estimates. Three grids may take a small one for 0.
  judge(figures_of(problem, report, error, study.levels.size() > least_grids ? doubts : Doubts{}),
        error, *this);
}

}  // namespace poisson3d::io
