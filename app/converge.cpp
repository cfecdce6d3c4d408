#include <fmt/format.h>

#include <algorithm>

#include "app/job.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"
#include "io/result/draft.hpp"

namespace poisson3d::app {
namespace {

constexpr double study_tolerance = 1e-11;
/// A solve that rounding stalls at this error is still far below any grid's.
constexpr double good_enough = 1e-8;
constexpr double order_margin = 0.1;

Settings tightened(Settings settings) {
  if (settings.method == Method::jacobi) {
    io::console::note(
        "the study uses 'method: auto', since jacobi would take too long to reach its tolerance");
    settings.method = Method::automatic;
    settings.max_iterations = Settings{}.max_iterations;
  }
  settings.tolerance = settings.stop == Stop::max_error
                           ? std::min(settings.tolerance, study_tolerance)
                           : study_tolerance;
  settings.precision = Precision::float64;
  settings.stop = Stop::max_error;
  return settings;
}

std::vector<Problem> levels_of(const Problem& problem, int count) {
  std::vector<Problem> levels{problem};
  while (std::ssize(levels) < count) {
    const Int3 nodes = levels.back().grid.nodes;
    if (std::ranges::max(nodes) > 1 << 27 || 1.0 * nodes[0] * nodes[1] * nodes[2] > 0x1p45) {
      throw InputError("--levels",
                       fmt::format("level {} is too large for any memory", levels.size() + 1),
                       "use fewer levels, or a coarser grid to start from");
    }
    levels.push_back(levels.back().refined());
  }
  return levels;
}

/// Adds one level's values to a study's series, which every level visits in the same order.
class Recorder {
 public:
  /// `error` is the solver's, relative to the largest potential.
  Recorder(io::Study& study, double error)
      : study_(&study), error_(std::max(error, study_tolerance)) {}

  void record(const Problem& problem, const Analysis& analysis,
              const std::vector<io::NamedProbe>& probes, const Capacitance& capacitance) {
    const Grid& grid = problem.grid;
    const double potential = 10 * error_ * std::max(-analysis.min.value, analysis.max.value);
    const double charge =
        100 * std::max(error_, analysis.charge_imbalance) * analysis.absolute_charge +
        potential * capacity(problem);
    study_->levels.push_back({grid.nodes, std::ranges::max(grid.spacing), analysis.exact});
    study_->error_noise = std::max(study_->error_noise, potential);
    for (const io::NamedProbe& probe : probes) {
      add("probes." + probe.name + ".potential", probe.value.potential, potential);
      for (int axis = 0; axis < 3; ++axis) {
        add(fmt::format("probes.{}.field.{}", probe.name, axis_names.at(axis)),
            probe.value.field[axis], potential / (grid.spacing[axis] * problem.metres()));
      }
    }
    for (std::size_t i = 0; i < analysis.conductors.size(); ++i) {
      const Conductor& conductor = analysis.conductors[i];
      if (i < problem.electrodes.size() && problem.electrodes[i].floats) {
        add("conductors." + conductor.name + ".potential", conductor.potential.value_or(0),
            potential);
      }
      add("conductors." + conductor.name + ".charge", conductor.charge, charge);
    }
    auto entry = capacitance.matrix.begin();
    for (const std::string& row : capacitance.names) {
      for (const std::string& column : capacitance.names) {
        add(fmt::format("capacitance.{}.{}", row, column), *entry++,
            1000 * error_ * std::ranges::max(capacitance.matrix));
      }
    }
    add("energy", analysis.energy,
        1000 * error_ * analysis.energy + potential * potential * capacity(problem));
  }

 private:
  /// The order of the grid's own capacitance, which turns a potential's error into a charge's.
  static double capacity(const Problem& problem) {
    const double permittivity = constant_of(problem.permittivity).value_or(0);
    return problem.vacuum_permittivity() * permittivity * problem.grid.size(0) *
           problem.grid.nodes[0] * problem.metres();
  }

  void add(const std::string& name, double value, double noise) {
    if (next_ == study_->quantities.size()) study_->quantities.push_back({name, {}, 0});
    io::Study::Series& series = study_->quantities[next_++];
    series.values.push_back(value);
    series.noise = std::max(series.noise, noise);
  }

  io::Study* study_;
  double error_;
  std::size_t next_ = 0;
};

void solve_level(const io::Config& config, const Problem& problem, const Settings& settings,
                 Backend& backend, io::Study& study) {
  const std::string label = fmt::format("level {}, {} nodes", study.levels.size() + 1,
                                        fmt::join(problem.grid.nodes, " x "));
  io::console::progress(label);
  const std::unique_ptr<Simulation> simulation = Simulation::create(backend, problem, settings);
  add_warnings(study.warnings, simulation->warnings());
  Watcher watcher(backend.team(), settings, label + ": ");
  const Outcome outcome = simulation->solve(watcher);
  const UnitSolves solves = solve_units(backend.team(), config, settings, *simulation, {}, {});
  const double error = std::max(outcome.progress.last.max_error, solves.largest_error);
  const Status status = outcome.status == Status::converged ? solves.status : outcome.status;
  if (status == Status::max_iterations || (status == Status::stalled && error > good_enough)) {
    study.status = status;
    add_warnings(study.warnings,
                 {fmt::format("{} ended as {} with max_error {:.1e}, which may pass for grid error",
                              label, name_of(status), error)});
  }
  Solution& solution = simulation->solution();
  // An error that was not reached must not make all changes count as noise.
  Recorder(study, std::min(error, good_enough))
      .record(problem, solution.analyse(), read_probes(config.output, solution),
              solves.capacitance);
}

int judge(const io::Study& study, std::optional<double> expected, bool speaks) {
  if (study.status != Status::converged) return exit_code::not_converged;
  const std::optional<double> order = study.order();
  if (!expected || (order ? std::fabs(*order - *expected) <= order_margin : study.is_settled()))
    return exit_code::done;
  if (!speaks) return exit_code::order_missed;
  io::console::error(
      Error("--expect-order",
            order ? fmt::format("the observed order is {:.2f}, not {:g}", *order, *expected)
                  : "no order can be observed",
            "the coarsest level may be too coarse; edges and point charges lower the order"));
  return exit_code::order_missed;
}

}  // namespace

int converge(const JobOptions& options, const StudyOptions& study_options) {
  io::Config config = start_job(options);
  config.output.unit_potentials.clear();
  if (options.output && config.output.is_kept)
    io::require_writable(config.output.file, config.inputs, "-o");
  const Settings settings = tightened(config.settings);
  const std::vector<Problem> levels = levels_of(config.problem, study_options.levels);
  Machine machine;
  try {
    machine = choose_machine(options, levels.back(), settings, config.unit_solves());
  } catch (const InputError& error) {
    if (error.place() != config.problem.grid_place) throw;
    throw InputError(error.place(),
                     fmt::format("at the finest level, of {} nodes, {}",
                                 fmt::join(levels.back().grid.nodes, " x "), error.what()),
                     "use fewer --levels or a coarser grid; at that level " + error.hint());
  }

  io::Study study;
  study.units = {config.length_unit};
  add_warnings(study.warnings, config.warnings);
  for (const Problem& level : levels)
    solve_level(config, level, machine.plan.settings, *machine.backend, study);
  if (options.output && config.output.is_kept)
    io::write_study(config.output.file, study, config.resolved);
  if (options.json || !options.quiet)
    io::console::print(options.json ? io::study_json(study) : io::study_text(study));
  return judge(study, study_options.expected_order, options.team->is_root());
}

}  // namespace poisson3d::app
