#include "poisson3d.hpp"

#include <algorithm>

#include "io/config/config.hpp"
#include "solver/core/chunks.hpp"
#include "solver/core/errors.hpp"
#include "solver/machine.hpp"
#include "solver/unit_solves.hpp"

namespace poisson3d {
namespace {

void read_solution(const io::Config& config, Solution& solution, Answer& answer) {
  const Analysis analysis = solution.analyse();
  answer.energy = analysis.energy;
  for (const Conductor& conductor : analysis.conductors)
    answer.charges[conductor.name] = conductor.charge;
  for (const auto& [name, at] : config.output.probes) {
    const Probe probe = solution.probe(at);
    answer.probes[name] = {probe.potential, probe.field};
  }
  if (std::ranges::count(config.output.volume, Quantity::potential) == 0) return;
  answer.potential.reserve(static_cast<std::size_t>(config.problem.grid.box().size()));
  Samples samples;
  for (const Box& chunk : chunks_of(config.problem.grid.box())) {
    solution.sample(Quantity::potential, {chunk}, samples);
    std::visit(
        [&](const auto& values) {
          answer.potential.insert(answer.potential.end(), values.begin(), values.end());
        },
        samples);
  }
}

Answer answer_for(const io::Config& config, const std::string& backend_name) {
  const std::vector<Electrode>& electrodes = config.problem.electrodes;
  const int unit_solves = config.output.capacitance ? static_cast<int>(electrodes.size()) : 0;
  const Machine machine =
      Machine::choose({backend_name}, config.problem, config.settings, unit_solves);
  const std::unique_ptr<Simulation> simulation =
      Simulation::create(*machine.backend, config.problem, machine.plan.settings);
  Monitor silent;
  const Outcome outcome = simulation->solve(silent);
  Answer answer;
  answer.iterations = outcome.progress.last.iteration;
  answer.max_error = outcome.progress.last.max_error;
  answer.nodes = config.problem.grid.nodes;
  answer.warnings = config.warnings;
  answer.warnings.insert(answer.warnings.end(), simulation->warnings().begin(),
                         simulation->warnings().end());
  read_solution(config, simulation->solution(), answer);

  const UnitSolves solves = solve_units(*simulation, electrodes, {config.output.capacitance});
  answer.capacitance = solves.capacitance.rows();
  answer.warnings.insert(answer.warnings.end(), solves.warnings.begin(), solves.warnings.end());
  answer.status = name_of(outcome.status == Status::converged ? solves.status : outcome.status);
  return answer;
}

std::string message_of(const Error& error) {
  return (error.place().empty() ? "" : error.place() + ": ") + error.what() +
         (error.hint().empty() ? "" : "; " + error.hint());
}

}  // namespace

__attribute__((visibility("default"))) Answer solve(const std::string& config,
                                                    const SolveOptions& options) {
  try {
    return answer_for(io::parse_config(config, options.config_name, options.settings),
                      options.backend);
  } catch (const InputError& error) {
    throw std::invalid_argument(message_of(error));
  } catch (const Error& error) {
    throw std::runtime_error(message_of(error));
  }
}

}  // namespace poisson3d
