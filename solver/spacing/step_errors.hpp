#pragma once

#include "solver/spacing/grid_ladder.hpp"

namespace poisson3d {

/// Adds the share that each step of a base grid has in the error of a potential's energy. The
/// values are on the nodes of `grid`, which halves those steps. An electrode's permittivity is NaN.
void add_step_errors(const Grid& grid, const std::vector<double>& potential,
                     const std::vector<double>& permittivity, GridLadder::StepErrors& errors);

}  // namespace poisson3d
