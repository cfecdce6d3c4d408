#pragma once

// The further solves, each with one electrode at 1.

#include "solver/simulation.hpp"

namespace poisson3d {

struct UnitRequest {
  bool capacitance = false;
  std::vector<int> potentials{};  ///< The electrodes whose unit potentials go to `use`.
  std::function<void(const std::string& electrode, Solution&)> use{};
  /// Gives the monitor of one solve. Without it, nothing watches.
  std::function<std::unique_ptr<Monitor>(const std::string& electrode)> watch{};
};

struct UnitSolves {
  Capacitance capacitance;
  Status status = Status::converged;  ///< Of the first one that did not converge.
  double largest_error = 0;
  std::vector<std::string> warnings;
};

UnitSolves solve_units(Simulation& simulation, const std::vector<Electrode>& electrodes,
                       const UnitRequest& request);

}  // namespace poisson3d
