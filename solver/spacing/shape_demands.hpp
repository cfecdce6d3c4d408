#pragma once

#include "solver/model/problem.hpp"
#include "solver/spacing/demands.hpp"

namespace poisson3d {

/// Adds what a problem's faces, edges, radii, gaps, screening lengths, point charges and probes ask
/// for, if its figures are to be good to `accuracy`.
void add_shape_demands(const Problem& problem, const std::vector<Vec3>& probes, double accuracy,
                       Demands& demands);

}  // namespace poisson3d
