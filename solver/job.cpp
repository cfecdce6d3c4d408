#include "solver/job.hpp"

#include <algorithm>

#include "solver/backend/select.hpp"
#include "solver/core/stopwatch.hpp"

namespace poisson3d {

Job::Job(Backend& backend, const Problem& problem, const Settings& settings, Requests requests)
    : problem_(&problem),
      requests_(std::move(requests)),
      solver_(engine::Solver::create(backend, problem.structure, settings)) {
  team_ = &backend.team();  // NOLINT(*-member-initializer): making the solver may change it.
  if (problem.exact) solver_->check(*problem.exact);
}

Report Job::run(const Sources& sources, JobObserver& observer, const Guess& guess) {
  solution_.reset();
  solves_ = 0;
  Watcher& watcher = observer.watch_main_solve();
  const auto ordinary = [&] { return solve(sources, guess, watcher); };
  solution_ = superposition_ && !guess ? superposition_->solve(*solver_, sources, watcher, ordinary)
                                       : ordinary();
  const Outcome& outcome = solution_->outcome();
  Report report;
  report.status = outcome.status;
  report.progress = outcome.progress;
  if (outcome.change_at) report.change_at = problem_->structure.grid.position(*outcome.change_at);
  report.bound_iterations = outcome.bound_iterations;
  report.largest_error = outcome.progress.last.max_error;
  report.warnings = solution_->warnings();
  for (std::string& warning :
       requests_.capacitance ? solver_->capacitance_warnings() : std::vector<std::string>()) {
    if (std::ranges::count(report.warnings, warning) == 0)
      report.warnings.push_back(std::move(warning));
  }
  report.limits = limits_for(sources);
  report.limits.misses_a_part = requests_.limits && solver_->misses_a_part();
  report.lacks_analysis = defers_analysis_ && report.status == Status::converged;
  if (!report.lacks_analysis) analyse(*solution_, report);
  if (report.status != Status::interrupted && !observer.solved(*solution_, report))
    report.status = Status::interrupted;

  const std::vector<Electrode>& electrodes = problem_->structure.electrodes;
  const std::vector<int>& potentials = requests_.unit_potentials;
  const bool needs_columns = requests_.capacitance && !known_capacitance_;
  // With nothing floating, one solve gives both a column of the matrix and a unit potential.
  const bool shares_solves = needs_columns && std::ranges::none_of(electrodes, &Electrode::floats);
  if (needs_columns) solve_capacitance(shares_solves, observer, report);
  for (const int e : shares_solves ? std::vector<int>() : potentials)
    solve_unit(e, false, true, observer, report);

  if (needs_columns && report.status == Status::converged)
    known_capacitance_.emplace(report.capacitance, report.column_limits);
  if (known_capacitance_) std::tie(report.capacitance, report.column_limits) = *known_capacitance_;
  if (report.status == Status::interrupted) report.capacitance = {};
  return report;
}

void Job::drop_tables() {
  superposition_.reset();
  solution_.reset();
  solver_->drop_tables();
}

std::unique_ptr<Solution> Job::solve(const Sources& sources, const Guess& guess, Watcher& watcher) {
  if (starts_ == nullptr) return solver_->solve(sources, guess, watcher);
  const Structure& structure = problem_->structure;
  std::unique_ptr<Solution> solution =
      solver_->solve(sources, guess ? guess : starts_->guess(solves_, structure), watcher);
  starts_->keep(solves_++, structure, *solution, *team_);
  return solution;
}

// The error bars of a study rest on the error of each potential, so a study has no block.
void Job::solve_capacitance(bool shares_solves, JobObserver& observer, Report& report) {
  const std::vector<Electrode>& electrodes = problem_->structure.electrodes;
  for (const Electrode& electrode : electrodes) report.capacitance.names.push_back(electrode.name);
  report.capacitance.matrix.resize(electrodes.size() * electrodes.size());
  report.column_limits.resize(electrodes.size());
  const int block_size = requests_.limits ? 0 : solver_->block_size();
  std::vector<int> block;
  for (int e = 0; e < std::ssize(electrodes); ++e) {
    const bool is_potential = shares_solves && std::ranges::count(requests_.unit_potentials, e) > 0;
    if (!is_potential && e + block_size >= std::ssize(electrodes)) {
      block.push_back(e);
    } else {
      solve_unit(e, true, is_potential, observer, report);
    }
  }
  if (report.status != Status::interrupted) solve_block(block, observer, report);
}

// The matrix is symmetric, so the rest of these columns is in those that are known.
void Job::solve_block(const std::vector<int>& block, JobObserver& observer, Report& report) {
  const std::vector<Electrode>& electrodes = problem_->structure.electrodes;
  const std::vector<BlockColumn> columns = solver_->solve_block(
      block, [&](int e) -> Watcher& { return observer.watch_unit_solve(electrodes[e].name); });
  const auto entry = [&](std::size_t row, std::size_t column) -> double& {
    return report.capacitance.matrix[row * electrodes.size() + column];
  };
  for (std::size_t j = 0; j < columns.size(); ++j) {
    note_outcome(block[j], columns[j].outcome, report);
    for (std::size_t i = 0; i <= j; ++i) entry(block[j], block[i]) = columns[j].charges[i];
    for (std::size_t row = 0; row < electrodes.size(); ++row)
      entry(row, block[j]) = entry(block[j], row);
  }
  if (columns.size() < block.size()) report.status = Status::interrupted;
}

void Job::note_outcome(int electrode, const Outcome& outcome, Report& report) const {
  report.bound_iterations += outcome.bound_iterations;
  report.largest_error = std::max(report.largest_error, outcome.progress.last.max_error);
  if (outcome.status == Status::converged) return;
  if (report.status == Status::converged) report.status = outcome.status;
  report.warnings.push_back(
      unit_solve_warning(problem_->structure.electrodes[electrode].name, outcome.status));
}

void Job::solve_unit(int electrode, bool is_column, bool is_potential, JobObserver& observer,
                     Report& report) {
  if (report.status == Status::interrupted) return;
  const Structure& structure = problem_->structure;
  const std::string& name = structure.electrodes[electrode].name;
  Watcher& watcher = observer.watch_unit_solve(name);
  const Sources sources = Sources::unit(structure, electrode, is_column);
  const std::unique_ptr<Solution> unit = solve(sources, {}, watcher);
  if (is_potential)
    report.unit_potentials.push_back({name, read_probes(*unit), limits_for(sources)});
  if (watcher.wants_stop() || (is_potential && !observer.solved_unit(name, *unit))) {
    report.status = Status::interrupted;
    return;
  }
  note_outcome(electrode, unit->outcome(), report);
  if (!is_column) return;
  const std::size_t count = structure.electrodes.size();
  const Analysis analysis = unit->analyse({});
  report.column_limits[electrode] = limits_for(sources);
  for (std::size_t row = 0; row < count; ++row)
    report.capacitance.matrix[row * count + electrode] = analysis.conductors[row].charge;
}

void Job::analyse(Solution& solution, Report& report) const {
  const Stopwatch clock;
  report.analysis = solution.analyse(problem_->exact);
  report.probes = read_probes(solution);
  report.lacks_analysis = false;
  report.analysis_seconds = clock.seconds();
}

Limits Job::limits_for(const Sources& sources) const {
  if (!requests_.limits) return {};
  std::vector<Vec3> points(requests_.probes.size());
  std::ranges::transform(requests_.probes, points.begin(), &NamedProbe::at);
  return solver_->limits(sources, points);
}

std::vector<NamedProbe> Job::read_probes(Solution& solution) const {
  std::vector<NamedProbe> probes = requests_.probes;
  for (NamedProbe& probe : probes) probe.value = solution.probe(probe.at);
  return probes;
}

std::string unit_solve_warning(const std::string& electrode, Status status) {
  return "the solve with electrode '" + electrode + "' at 1 ended as " + name_of(status);
}

std::vector<std::string> validate(const Problem& problem, const Settings& settings) {
  const std::unique_ptr<Backend> backend = make_dry_backend();
  return Job(*backend, problem, settings).solver().check(problem.sources);
}

}  // namespace poisson3d
