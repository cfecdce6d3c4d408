#include "poisson3d.hpp"

#include <algorithm>

#include "io/config/config.hpp"
#include "solver/backend/select.hpp"
#include "solver/core/chunks.hpp"
#include "solver/core/errors.hpp"
#include "solver/simulation.hpp"

namespace poisson3d {
namespace {

std::unique_ptr<Backend> backend_for(const std::string& name, const io::Config& config) {
  if (name != "auto" && name != "cpu" && name != "cuda")
    throw InputError("backend", "unknown value '" + name + "'", "choose auto, cpu or cuda");
  const bool prefers_gpu =
      name == "auto" && !Plan::of(config.problem, config.settings, config.unit_solves()).is_small();
  return name == "cuda" || (prefers_gpu && cuda_device_count() > 0) ? make_cuda_backend(0)
                                                                    : make_cpu_backend();
}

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
  const std::unique_ptr<Backend> backend = backend_for(backend_name, config);
  Settings settings = config.settings;
  settings.method = Plan::on(*backend, config.problem, settings, config.unit_solves()).method;
  const std::unique_ptr<Simulation> simulation =
      Simulation::create(*backend, config.problem, settings);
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

  Status status = outcome.status;
  answer.capacitance.resize(config.output.capacitance ? config.problem.electrodes.size() : 0);
  for (int column = 0; column < std::ssize(answer.capacitance); ++column) {
    const Outcome unit = simulation->solve_unit(column, true, silent, [&](Solution& solution) {
      const Analysis analysis = solution.analyse();
      for (std::size_t row = 0; row < answer.capacitance.size(); ++row)
        answer.capacitance[row].push_back(analysis.conductors[row].charge);
    });
    if (status == Status::converged) status = unit.status;
  }
  answer.status = name_of(status);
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
