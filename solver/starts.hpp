#pragma once

#include "solver/solver.hpp"
#include "solver/spacing/grid_ladder.hpp"

namespace poisson3d {

class Team;

/// The answers of a job's solves on one grid, kept on the host, as starts for the same solves on
/// the next grid. Every rank holds them whole, so past a limit those of an earlier grid stay.
class Starts {
 public:
  static constexpr double most_values = 1 << 25;

  /// Solves are numbered in the order that their job makes them. It is empty if nothing is kept.
  Guess guess(std::size_t solve, const Structure& structure) const;
  /// All ranks must call it.
  void keep(std::size_t solve, const Structure& structure, Solution& solution, Team& team);

  /// The kept solves count alike. Their grid must have two steps for each of its base grid's, and
  /// `solution` be any on that grid. All ranks must call it.
  GridLadder::StepErrors step_errors(const Structure& structure, Solution& solution,
                                     Team& team) const;

 private:
  struct Kept {
    Grid grid;  ///< With the padding of free space.
    std::shared_ptr<const std::vector<double>> potential;
    std::vector<double> electrode_potentials;
  };

  std::vector<Kept> kept_;
};

}  // namespace poisson3d
