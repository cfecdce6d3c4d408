#include "io/study/verdict.hpp"

#include "io/study/figures.hpp"
#include "solver/spacing/alignment.hpp"

namespace poisson3d::io {
namespace {

constexpr std::size_t least_grids = 3;
constexpr double least_solver_error = 1e-14;

}  // namespace

void Verdict::add(const Problem& problem, int parts, Report& report) {
  const double error = larger(report.largest_error, least_solver_error);
  const std::vector<Figure> figures = figures_of(problem, report, error);
  // A grid that missed a part has solved another problem, so the count starts again.
  if (hints.misses_a_part || study.quantities.size() != figures.size()) {
    study.levels.clear();
    study.quantities.assign(figures.size(), {});
  }
  study.add_level(problem.structure.grid, report.analysis).parts = parts;
  std::vector<int> all_parts;
  for (const Study::Level& level : study.levels) all_parts.push_back(level.parts);
  hints = {.misses_a_part = report.limits.misses_a_part};
  const bool can_judge =
      all_parts.size() >= least_grids && !hints.misses_a_part && error < infinity;
  reached = can_judge ? 0 : not_a_number;
  std::vector<Vec3> probes(report.probes.size());
  std::ranges::transform(report.probes, probes.begin(), &NamedProbe::at);
  const auto fall =
      lies_on_nodes(problem, probes, base) ? Estimate::Fall::smooth : Estimate::Fall::scattered;

  for (std::size_t i = 0; i < figures.size(); ++i) {
    const Figure& figure = figures[i];
    Study::Series& series = study.quantities[i];
    series.name = figure.name;
    series.has_limit = figure.has_limit;
    series.values.push_back(*figure.value);
    const double remainder =
        report.limits.remainder * larger(figure.scale, std::fabs(*figure.value));
    series.noise = figure.noise + remainder;
    Trend& trend = series.judged.emplace(Trend::along(all_parts, series.values, series.noise));
    if (!figure.has_limit) continue;
    if (figure.noise > 0) hints.noise = larger(hints.noise, figure.noise / figure.scale);
    if (!can_judge) continue;

    const Estimate estimate = Estimate::along(all_parts, series.values, fall);
    trend.extrapolated = *figure.value = estimate.value;
    trend.uncertainty = estimate.uncertainty + series.noise;
    // Where the scale is 0, the solver's noise is the test.
    if (larger(figure.scale, estimate.uncertainty) <= figure.noise) continue;
    const double part = (estimate.uncertainty + series.noise) / larger(figure.scale, figure.noise);
    if (series.noise > target * figure.scale && estimate.uncertainty <= series.noise)
      hints.is_at_its_floor = true;
    if (part <= reached) continue;
    reached = part;
    hints.worst = figure.name;
  }
}

}  // namespace poisson3d::io
