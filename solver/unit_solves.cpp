#include "solver/unit_solves.hpp"

#include <algorithm>

namespace poisson3d {

UnitSolves solve_units(Simulation& simulation, const std::vector<Electrode>& electrodes,
                       const UnitRequest& request) {
  const std::size_t count = electrodes.size();
  // With nothing floating, one solve gives both a column of the matrix and a unit potential.
  const bool shared = request.capacitance && std::ranges::none_of(electrodes, &Electrode::floats);
  UnitSolves solves;
  if (request.capacitance) solves.capacitance.matrix.resize(count * count);
  const auto solve = [&](std::size_t e, bool for_column, bool for_potential) {
    const std::string& name = electrodes[e].name;
    if (solves.status == Status::interrupted) return;
    const std::unique_ptr<Monitor> monitor =
        request.watch ? request.watch(name) : std::make_unique<Monitor>();
    const Outcome outcome =
        simulation.solve_unit(static_cast<int>(e), for_column, *monitor, [&](Solution& solution) {
          if (for_potential && !monitor->wants_stop()) request.use(name, solution);
          if (!for_column) return;
          const Analysis analysis = solution.analyse();
          solves.capacitance.names.push_back(name);
          for (std::size_t row = 0; row < count; ++row)
            solves.capacitance.matrix[row * count + e] = analysis.conductors[row].charge;
        });
    const Status status = monitor->wants_stop() ? Status::interrupted : outcome.status;
    solves.largest_error = std::max(solves.largest_error, outcome.progress.last.max_error);
    if (status == Status::converged) return;
    if (solves.status == Status::converged || status == Status::interrupted) solves.status = status;
    solves.warnings.push_back("the solve with electrode '" + name + "' at 1 ended as " +
                              name_of(status));
  };
  const std::vector<int>& wanted = request.potentials;
  for (std::size_t e = 0; e < count && request.capacitance; ++e)
    solve(e, true, shared && std::ranges::count(wanted, static_cast<int>(e)) > 0);
  for (const int e : shared ? std::vector<int>() : wanted)
    solve(static_cast<std::size_t>(e), false, true);
  return solves;
}

}  // namespace poisson3d
