#pragma once

#include <string>
#include <vector>

#include "solver/model/problem.hpp"

namespace poisson3d::test {

/// A valid config of a few hundred nodes, with random walls, shapes, contrasts, islands and cells.
std::string random_problem(unsigned seed);
/// One with room for shunts and cut cells, and crowded with wires, sheets, bars and shells.
std::string random_surfaces(unsigned seed);

/// The potential at every node and then of every electrode, from a dense elimination in long
/// double that shares no arithmetic with the solvers.
std::vector<double> dense_solution(const Problem& problem);
/// By what factor the negative entries of a dense inverse raise the norm that bounds `max_error`.
/// Both functions throw if the matrix is not positive.
double excess_of_inverse(const Problem& problem);

}  // namespace poisson3d::test
