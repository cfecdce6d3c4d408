#include "solver/starts.hpp"

#include "solver/analysis/values_in_box.hpp"
#include "solver/backend/team.hpp"
#include "solver/core/chunks.hpp"
#include "solver/model/padding.hpp"
#include "solver/spacing/step_errors.hpp"

namespace poisson3d {
namespace {

/// The grid of `Solution::padded_nodes`.
Grid padded_grid(const Structure& structure) {
  Grid grid = with_solved_grid(structure).grid;
  for (int axis = 0; axis < 3; ++axis) {
    if (structure.grid[axis].is_flat()) grid.axes[axis] = structure.grid[axis];
  }
  return grid;
}

/// On every rank.
std::vector<double> sample_box(Solution& solution, Quantity quantity, const Box& box, Team& team) {
  std::vector<double> values = values_in_box(solution, quantity, box);
  team.join(values, true);
  return values;
}

}  // namespace

Guess Starts::guess(std::size_t solve, const Structure& structure) const {
  if (solve >= kept_.size() || !kept_[solve].potential) return {};
  return [kept = kept_[solve], grid = padded_grid(structure)](Iterate& iterate) {
    const Dataset potential = Dataset::held_in(*kept.potential, kept.grid).resampled(grid);
    const Int3 padding = grid.each(&Axis::first_stated);
    std::vector<double> values;
    for (const Box& chunk : chunks_of(iterate.own_nodes().intersection(iterate.padded_nodes()))) {
      values.resize(static_cast<std::size_t>(chunk.size()));
      potential.read(chunk.moved(padding), values);
      iterate.set_potential(chunk, values);
    }
    iterate.set_state(kept.electrode_potentials, {});
  };
}

void Starts::keep(std::size_t solve, const Structure& structure, Solution& solution, Team& team) {
  kept_.resize(std::max(kept_.size(), solve + 1));
  const Box nodes = solution.padded_nodes();
  if (static_cast<double>(nodes.size()) * static_cast<double>(kept_.size()) > most_values) return;
  Kept& kept = kept_[solve] = {padded_grid(structure), {}, {}};
  kept.potential = std::make_shared<const std::vector<double>>(
      sample_box(solution, Quantity::potential, nodes, team));
  kept.electrode_potentials = solution.electrode_potentials();
}

GridLadder::StepErrors Starts::step_errors(const Structure& structure, Solution& solution,
                                           Team& team) const {
  const Grid& grid = structure.grid;
  std::vector<double> permittivity = sample_box(solution, Quantity::permittivity, grid.box(), team);
  const std::vector<double> labels = sample_box(solution, Quantity::conductor, grid.box(), team);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] > 0 && labels[i] <= static_cast<double>(structure.electrodes.size()))
      permittivity[i] = not_a_number;
  }
  GridLadder::StepErrors errors;
  std::vector<double> potential(permittivity.size());
  for (const Kept& kept : kept_) {
    if (!kept.potential || kept.grid.stated_box().extents() != grid.nodes()) continue;
    Dataset::held_in(*kept.potential, kept.grid).read(kept.grid.stated_box(), potential);
    add_step_errors(grid, potential, permittivity, errors);
  }
  return errors;
}

}  // namespace poisson3d
