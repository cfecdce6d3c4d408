// Solving the problems that have closed forms.

#include "io/config/config.hpp"
#include "io/study/figures.hpp"
#include "io/study/searched.hpp"
#include "tests/support/known_problems.hpp"

namespace poisson3d::test {
namespace {

/// Throws if a solve fails, or misses Gauss's law.
io::Study study_of(Backend& backend, const io::Config& config, const Settings& settings,
                   int levels) {
  io::Study study;
  for (const io::Rung& rung : io::ladder_of(config.problem, levels)) {
    JobObserver silent;
    const Report report =
        Job(backend, rung.problem, settings, io::for_study(config.output)).run(silent);
    const double tolerance = config.settings.tolerance;
    if (!(report.largest_error <= tolerance && report.analysis.charge_imbalance <= 100 * tolerance))
      throw std::runtime_error("this was not solved well:\n" + config.resolved);
    study.add(rung, report);
  }
  return study;
}

const io::Study::Series& series_of(const io::Study& study, const KnownProblem::Figure& figure) {
  const auto found = std::ranges::find(study.quantities, figure.name, &io::Study::Series::name);
  return study.quantities.at(found - study.quantities.begin());
}

}  // namespace

double KnownProblem::error_on(Backend& backend, int cells,
                              const std::vector<std::string>& overrides) const {
  const io::Config config = io::parse_config(yaml(cells), "known.yaml", overrides);
  const io::Study study = study_of(backend, config, config.settings, 1);
  return series_of(study, figures.front()).values.front() / figures.front().value - 1;
}

void BarTally::add(Backend& backend, const KnownProblem& problem, int cells) {
  const io::Config config = io::parse_config(problem.yaml(cells), "known.yaml");
  const io::Study study = study_of(backend, config, io::for_study(config.settings), 3);
  for (const KnownProblem::Figure& figure : problem.figures) {
    const io::Study::Series& series = series_of(study, figure);
    const double bar = series.trend().uncertainty.value_or(not_a_number);
    misses.push_back(magnitude(series.trend().extrapolated.value_or(not_a_number) - figure.value) /
                     bar);
    widths.push_back(magnitude(bar / (series.values.back() - figure.value)));
  }
}

void SearchTally::add(const std::string& backend, const KnownProblem& problem, double accuracy) {
  const io::Searched searched(
      io::parse_config(problem.yaml_for(accuracy), "known.yaml", {"solver.max_seconds=60"}),
      {backend}, false,
      [](io::GridJob& grid, const Sources& sources, const Guess& guess, const auto& /*is_late*/) {
        JobObserver silent;
        return grid.job.run(sources, silent, guess);
      });
  Report report = searched.report();
  const std::vector<io::Figure> found =
      io::figures_of(searched.finest()->config.problem, report, 0);
  double worst = 0;
  for (const KnownProblem::Figure& figure : problem.figures) {
    const io::Figure& own =
        found.at(std::ranges::find(found, figure.name, &io::Figure::name) - found.begin());
    const double error = magnitude(*own.value - figure.value);
    worst = larger(worst, error / (accuracy * own.scale));
    if (const auto bar = series_of(searched.verdict().study, figure).trend().uncertainty)
      misses.push_back(error / *bar);
  }
  ++problems;
  if (searched.verdict().is_met()) errors.push_back(worst);
}

double part_within_one(const std::vector<double>& errors) {
  const auto within = std::ranges::count_if(errors, [](double error) { return error <= 1; });
  return static_cast<double>(within) / static_cast<double>(errors.size());
}

double BarTally::median_width() const {
  std::vector<double> sorted = widths;
  std::ranges::sort(sorted);
  return sorted.at(sorted.size() / 2);
}

}  // namespace poisson3d::test
