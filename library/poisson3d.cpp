#include "poisson3d.hpp"

#include <algorithm>

#include "io/config/config.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/study/searched.hpp"
#include "library/changes.hpp"
#include "solver/analysis/values_in_box.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/errors.hpp"
#include "solver/machine.hpp"

namespace poisson3d {
namespace {

std::string message_of(const Error& error) {
  return (error.place().empty() ? "" : error.place() + ": ") + error.what() +
         (error.hint().empty() ? "" : "; " + error.hint());
}

/// Every call from the host passes through here, for its settings and for its exceptions.
template <class Work>
auto as_guest(Work&& work) {
  const io::hdf5::Silence silence;
  const ThreadLimit threads;
  try {
    return work();
  } catch (const InputError& error) {
    throw std::invalid_argument(message_of(error));
  } catch (const Error& error) {
    throw std::runtime_error(message_of(error));
  }
}

Answer answer_of(const io::Config& config, const Grid& grid, const Report& report,
                 Solution& solution) {
  Answer answer;
  answer.status = name_of(report.status);
  answer.iterations = report.progress.last.iteration;
  answer.max_error = report.progress.last.max_error;
  answer.nodes = grid.nodes();
  if (config.output.keeps_potential())
    answer.potential = values_in_box(solution, Quantity::potential, grid.box());
  answer.energy = report.analysis.energy;
  for (const auto& [name, potential, charge] : report.analysis.conductors) {
    answer.charges[name] = charge;
    if (potential) answer.potentials[name] = *potential;
  }
  for (const auto& [name, at, probe] : report.probes)
    answer.probes[name] = {probe.potential, probe.field};
  answer.capacitance = report.capacitance.rows();
  answer.warnings = config.warnings;
  answer.warnings.insert(answer.warnings.end(), report.warnings.begin(), report.warnings.end());
  answer.x = grid[0].coordinates();
  answer.y = grid[1].coordinates();
  answer.z = grid[2].coordinates();
  return answer;
}

/// A config that is ready to be solved.
class Prepared {
 public:
  Prepared() = default;
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  virtual ~Prepared() = default;

  virtual Answer solve(const Changes& changes) = 0;
};

/// On the config's own grid.
class Assembled final : public Prepared {
 public:
  Assembled(io::Config config, const MachineRequest& request, const Workload& work)
      : config_(std::move(config)),
        machine_(Machine::choose(request, config_.problem, config_.settings, work)),
        job_(*machine_.backend, config_.problem, machine_.plan.settings, config_.output) {
    if (work.keeps_space_charge) job_.solver().keep(config_.problem.sources.space_charges.front());
  }

  Answer solve(const Changes& changes) override {
    const Problem& problem = config_.problem;
    JobObserver silent;
    const Report report = job_.run(changed_sources(problem, changes), silent,
                                   guess_from(problem.structure, changes.guess.answer));
    return answer_of(config_, problem.structure.grid, report, job_.solution());
  }

 private:
  io::Config config_;
  Machine machine_;
  Job job_;
};

/// On the grids that a search for the config's accuracy has found.
class Found final : public Prepared {
 public:
  Found(io::Config config, const MachineRequest& request, bool solves_again)
      : config_(std::move(config)), searched_(config_, request, solves_again) {}

  Answer solve(const Changes& changes) override {
    const Problem& problem = searched_.problem();
    const Sources sources = changed_sources(problem, changes);
    const Guess guess = guess_from(problem.structure, changes.guess.answer);
    const bool differs = !changes.potentials.empty() || !changes.charges.empty() ||
                         !changes.points.empty() || !changes.density.empty();
    if (differs || holds_other_sources_) {
      holds_other_sources_ = true;  // Even if it throws.
      searched_.solve(sources, guess);
      holds_other_sources_ = differs;
    }
    Answer answer =
        answer_of(config_, problem.structure.grid, searched_.report(), searched_.solution());
    const io::Verdict& verdict = searched_.verdict();
    answer.accuracy = {verdict.target, verdict.reached, verdict.is_met()};
    for (const io::Study::Series& series : verdict.study.quantities) {
      if (const std::optional<double> bar = series.trend().uncertainty)
        answer.uncertainties[series.name] = *bar;
    }
    return answer;
  }

 private:
  io::Config config_;
  io::Searched searched_;
  bool holds_other_sources_ = false;
};

std::unique_ptr<Prepared> prepare(const std::string& text, const SolveOptions& options,
                                  bool solves_again) {
  io::Config config = io::parse_config(text, options.config_name, options.settings);
  // An answer has no place for slices and unit potentials, nor for the distance from `exact`.
  config.output.slices.clear();
  config.output.unit_potentials.clear();
  config.problem.exact.reset();
  config.output.returns_potential = config.output.keeps_potential();
  const MachineRequest request{options.backend};
  if (config.accuracy) return std::make_unique<Found>(std::move(config), request, solves_again);
  Workload work = config.workload();
  work.keeps_space_charge = solves_again;
  return std::make_unique<Assembled>(std::move(config), request, work);
}

}  // namespace

struct Solver::State {
  std::unique_ptr<Prepared> prepared;
};

Solver::Solver(const std::string& config, const SolveOptions& options)
    : state_(as_guest([&] { return new State{prepare(config, options, true)}; })) {}
Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Answer Solver::solve(const Changes& changes) {
  if (!state_) throw std::logic_error("this solver was moved from");
  return as_guest([&] { return state_->prepared->solve(changes); });
}

Answer solve(const std::string& config, const SolveOptions& options) {
  return as_guest([&] { return prepare(config, options, false)->solve({}); });
}

}  // namespace poisson3d
