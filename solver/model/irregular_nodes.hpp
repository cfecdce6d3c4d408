#pragma once

// Which nodes a structure's shapes may reach, by their bounds. It is on the grid that is solved on.

#include "solver/model/structure.hpp"

namespace poisson3d {

/// The nodes within `margin` steps of some bounds.
Box nodes_near(const Grid& grid, const Bounds& bounds, double margin);
/// The distinct nodes whose links or cells a material may reach.
Box nodes_near_materials(const Structure& structure);

/// The nodes outside which the materials leave the constant stencil as it is. There is none unless
/// the background is a constant, the cells are alike, and the walls are fixed or periodic.
std::optional<Box> irregular_medium(const Structure& structure);
/// The same, with all nodes that an electrode may reach.
std::optional<Box> irregular_nodes_at_most(const Structure& structure);

}  // namespace poisson3d
