#pragma once

#include "solver/model/problem.hpp"

namespace poisson3d {

/// Whether every face is flat and lies on a node plane of a grid, every point charge and probe lies
/// on a node, and no value varies. On grids that split its steps, the errors then fall smoothly.
/// Anything that lies between the nodes makes them scatter from grid to grid.
bool lies_on_nodes(const Problem& problem, const std::vector<Vec3>& probes, const Grid& grid);

}  // namespace poisson3d
