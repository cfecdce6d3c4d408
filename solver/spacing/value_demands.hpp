#pragma once

#include "solver/model/problem.hpp"
#include "solver/spacing/demands.hpp"

namespace poisson3d {

/// Whether a density, a permittivity or a wall's value is an expression of position.
bool has_expressions(const Problem& problem);

/// Samples those expressions on the nodes of a lattice, and adds what their bends and their jumps
/// ask for. A feature that lies wholly between the nodes escapes it.
void add_expression_demands(const Problem& problem, const Grid& lattice, Demands& demands);

/// A node on a jump of a density, or of a wall's value, needs the mean over its cell. With either
/// side's value the error would be of first order.
Sources with_means_on_jumps(Sources sources, const Demands& demands, const Grid& grid);

/// Adds what the densities' datasets ask for.
void add_dataset_demands(const Problem& problem, Demands& demands);

}  // namespace poisson3d
